// Overrides one virtual function of one object that already exists. It needs no engine.
//
// Cocos2d-x has no hook around a node's visit, and each way to do without one changes what a game sees: a new parent
// breaks lookups, containers and touches, and helper children show in getChildren() and cannot enclose a node's own
// clipping. So the object is pointed at a copy of its class's virtual table, in which that one entry differs. Its type,
// its other functions and all other objects stay as they are.
//
// This is outside the C++ standard, and rests on what the Itanium and Microsoft ABIs both say: an object starts with a
// pointer to an array of functions, its class's data lies before that array, and a derived class keeps its base's
// order.

#ifndef PPGRAPH_COCOS2DX_VIRTUAL_HOOK_HPP
#define PPGRAPH_COCOS2DX_VIRTUAL_HOOK_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <unordered_map>
#include <vector>

namespace pp {
namespace cocos {
namespace detail {

// Signed pointers cannot be copied to another address. A build with control-flow integrity has to define this as 0 too.
#ifndef PPGRAPH_VIRTUAL_HOOKS
#ifdef __arm64e__
#define PPGRAPH_VIRTUAL_HOOKS 0
#else
#define PPGRAPH_VIRTUAL_HOOKS 1
#endif
#endif

#ifdef __GNUC__
#define PPGRAPH_READS_PAST_TABLE __attribute__((no_sanitize_address, noinline))
#else
#define PPGRAPH_READS_PAST_TABLE
#endif

class VirtualHook {
public:
    typedef const intptr_t *Table;

    // `plain` and `hooked` are of two classes with a common base, whose first virtual function is its destructor.
    // They override the same one function, each in its own way. That of `hooked` is what install() gives an object,
    // so it may use `this` only as that base.
    VirtualHook(const void *plain, const void *hooked) {
        // A destructor takes two entries at most, which differ too.
        for (_slot = 2; tableOf(plain)[_slot] == tableOf(hooked)[_slot];) ++_slot;
        _function = tableOf(hooked)[_slot];
    }

    // Returns the table that the object had, for restore().
    Table install(void *object) {
        const Table original = tableOf(object);
        std::vector<intptr_t> &copy = _copies[original];
        if (copy.empty()) {
            copyTable(original, copy);
            copy[BEFORE + _slot] = _function;
        }
        setTable(object, copy.data() + BEFORE);
        return original;
    }

    // Once an object's destructors have begun it has their tables, which must stay.
    void restore(void *object, Table original) const {
        if (tableOf(object)[_slot] == _function) setTable(object, original);
    }

private:
    // The words before the functions: the type, the offset to the whole object, and those of any virtual bases.
    enum { BEFORE = 16 };

    static Table tableOf(const void *object) {
        Table table;
        std::memcpy(&table, object, sizeof table);
        return table;
    }

    static void setTable(void *object, Table table) { std::memcpy(object, &table, sizeof table); }

    // No ABI tells a table's length. It is over by the first word that is too near to 0 to be an address, such as the
    // offset with which the next table starts. What is copied in excess is never used.
    PPGRAPH_READS_PAST_TABLE void copyTable(const volatile intptr_t *table, std::vector<intptr_t> &copy) const {
        const intptr_t nearest = 4096;
        const ptrdiff_t longest = 2048;
        for (ptrdiff_t index = -BEFORE; index < longest; ++index) {
            const intptr_t word = table[index];
            if (index > _slot && word > -nearest && word < nearest) break;
            copy.push_back(word);
        }
    }

    ptrdiff_t _slot;
    intptr_t _function;
    // One for each class. Objects point into them for as long as the process lives.
    std::unordered_map<Table, std::vector<intptr_t>> _copies;
};

}  // namespace detail
}  // namespace cocos
}  // namespace pp

#endif
