//! Reading `.cube` files. The tests that need a driver check the colours that the textures give.

use super::*;

const CUBE: &str = "TITLE \"Swap #1\"\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 -1\nDOMAIN_MAX 1 2 4\n\n\
                    0 0 0\n0 0 1\n0 1 0\n0 1 1\n1 0 0\n1 0 1\n1 1 0\n1.5 1 0.5\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Lut> {
    Lut::from_cube("a.cube", bytes.as_ref())
}

#[test]
fn a_cube_becomes_a_strip_with_a_square_for_each_blue() {
    let lut = read(CUBE).unwrap().into_form(LutForm::Strip);
    assert_eq!((lut.size(), lut.domain()), ([4, 2], [[0.0, 0.0, -1.0], [1.0, 2.0, 4.0]]));
    assert_eq!(lut.texels()[1..3], [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 0.0, 1.0]]);
    assert_eq!(lut.texels()[4], [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(lut.to_rgba8()[28..], [255, 255, 128, 255]);
}

#[test]
fn a_strip_samples_a_long_curve() {
    let entries: String = (0..=1000).map(|step| format!("{0} 0.5 {1}\n", step, 1000 - step)).collect();
    let lut = read(format!("LUT_1D_SIZE 1001\nLUT_1D_INPUT_RANGE 0 2\n{entries}")).unwrap();
    let lut = lut.into_form(LutForm::Strip);
    assert_eq!((lut.size(), lut.domain()[1]), ([4096, 64], [2.0; 3]));
    let [red, green, blue, _] = lut.texels()[7 + 64 * 21];
    assert!((red - 111.111).abs() < 0.01 && green == 0.5 && (blue - 666.667).abs() < 0.01);
}

#[test]
fn only_a_table_that_a_strip_would_change_is_packed() {
    let curve = |count: usize| format!("LUT_1D_SIZE {count}\n{}", "0 0.5 1\n".repeat(count));
    let shaper = format!("LUT_3D_SIZE 2\n{}{}", curve(2), "0 0 0\n".repeat(8));
    for (file, size) in [
        (CUBE.replace("1.5", "1"), [4, 2]),
        (curve(64), [4096, 64]),
        (CUBE.into(), [1021, 18]),
        (curve(65), [1021, 18]),
        (curve(1021), [1021, 20]),
        (shaper, [1021, 18]),
    ] {
        assert_eq!(read(file).unwrap().size(), size);
    }
}

#[test]
fn a_shaper_leads_into_the_range_of_its_cube() {
    let head =
        "LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\nLUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE -1 8\n0 0 0\n1 2 8\n";
    let cube: String =
        (0..8).map(|index| format!("{} {} {}\n", index / 4, index / 2 % 2, index % 2)).collect();
    let lut = read(format!("{head}{cube}")).unwrap().into_form(LutForm::Strip);
    assert_eq!((lut.size(), lut.domain()), ([4096, 64], [[-1.0; 3], [8.0; 3]]));
    assert_eq!(lut.texels().last(), Some(&[1.0, 0.5, 0.25, 1.0]));
}

#[test]
fn files_as_people_save_them_give_the_same_table() {
    let files = [
        [b"\xef\xbb\xbf", CUBE.as_bytes()].concat(),
        [b"# \x93\xfa\x96\x7b caf\xe9\n", CUBE.as_bytes()].concat(),
        CUBE.replace('\n', "\r\n").into(),
        CUBE.replace('\n', "\r").into(),
        CUBE.replace('\n', " # Цвет 色\n  ").into(),
        CUBE.replace(' ', "\t").replace("0.5", "+5E-1").trim_end().into(),
    ];
    for file in files {
        assert_eq!(read(file).unwrap(), read(CUBE).unwrap());
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (from, to, message) in [
        ("SIZE 2", "SIZE 129", "a.cube:2: the size is 129; the limit is 128"),
        ("3D_SIZE 2", "1D_SIZE 65537", "a.cube:2: the size is 65537; the limit is 65536"),
        ("SIZE 2", "SIZE 1", "a.cube:2: the size `1`"),
        ("SIZE 2", "SIZE 3", "a.cube:13: the file ends after 8 of 27"),
        ("LUT_3D_SIZE 2", "", "a.cube:6: there is no LUT_3D_SIZE"),
        ("DOMAIN_MIN 0 0 -1", "LUT_1D_SIZE 4", "a.cube:13: the file ends after 8 of 12"),
        ("DOMAIN_MIN 0 0 -1", "LUT_3D_SIZE 2", "a.cube:3: the size is given twice"),
        ("DOMAIN_MIN 0 0 -1", "LUT_3D_INPUT_RANGE 0 2", "and the input range"),
        ("DOMAIN_MIN", "DOMAIN", "a.cube:3: `DOMAIN` is not a keyword"),
        ("1 2 4", "1 0 4", "is not below its maximum"),
        ("0 1 0", "nan 1 0", "a.cube:8: `nan` is not a finite number"),
        ("0.5", "0,5", "a.cube:13: `0,5` is not"),
        ("0 1 1", "0 1", "a.cube:9: expected 3 numbers"),
        ("0.5", "0.5\n1 1 1", "a.cube:14: there are more entries"),
    ] {
        let error = read(CUBE.replace(from, to).replace('\n', "\r\n")).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(read(b"\xff\xfeL\0").unwrap_err().to_string().contains("UTF-16"));
    let error = read(vec![0; Lut::MAX_BYTES + 1]).unwrap_err();
    assert_eq!(error.to_string(), "a.cube: the file has 134217729 bytes; the limit is 134217728");
}

#[test]
fn damaged_files_give_an_error_or_a_whole_table() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(6), 0);
    for round in 0..4000 {
        let mut file =
            CUBE.replace("3D_SIZE 2", if round % 2 == 0 { "3D_SIZE 2" } else { "1D_SIZE 8" }).into_bytes();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..file.len());
            match random.u8(..4) {
                0 => file[at] = random.u8(..),
                1 => file.insert(at, random.choice(*b"0189e-.\n #").unwrap()),
                2 if file.len() > 1 => drop(file.remove(at)),
                _ => file.truncate(at + 1),
            }
        }
        match read(&file) {
            Ok(lut) => {
                assert_eq!(lut.texels().len() as u32, lut.size()[0] * lut.size()[1]);
                assert!(lut.texels().as_flattened().iter().all(|value| value.is_finite()));
            }
            Err(error) => {
                assert!(error.to_string().starts_with("a.cube:"), "{error}");
                refused += 1;
            }
        }
    }
    assert!((2000..4000).contains(&refused), "{refused}");
}
