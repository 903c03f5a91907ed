//! A `.cube` file is refused with its name, or gives a whole table of finite numbers.

#![no_main]

use ppgraph::{Lut, LutForm};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Lut::from_cube("fuzz", bytes) {
        Ok(lut) => {
            for lut in [LutForm::Strip, LutForm::Packed].map(|form| lut.clone().into_form(form)) {
                let [width, height] = lut.size();
                assert_eq!(lut.to_rgba8().len(), 4 * width as usize * height as usize);
                assert!(lut.texels().as_flattened().iter().all(|value| value.is_finite()));
            }
        }
        Err(error) => assert!(error.to_string().starts_with("fuzz:"), "{error}"),
    }
});
