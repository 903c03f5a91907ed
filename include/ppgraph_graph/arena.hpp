// Memory for what lives until a graph ends.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef PPGRAPH_GRAPH_ARENA_HPP
#define PPGRAPH_GRAPH_ARENA_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace pp {
namespace detail {

// Objects never move, since the library holds pointers to them. Blocks outlast clear(), so the same objects fit again
// with no allocation. Each call gives null if memory runs out.
class Arena {
public:
    Arena() = default;
    Arena(const Arena &) = delete;
    Arena &operator=(const Arena &) = delete;
    ~Arena() {
        clear();
        while (Block *block = first_) {
            first_ = block->next;
            ::operator delete(block);
        }
    }

    template <typename T, typename... Arguments> T *create(Arguments &&...arguments) noexcept {
        void *place = allocate(sizeof(T), alignof(T));
        if (place && !std::is_trivially_destructible<T>::value) {
            void *entry = allocate(sizeof(Owned), alignof(Owned));
            if (!entry) return nullptr;
            owned_ = new (entry) Owned{owned_, place, [](void *object) { static_cast<T *>(object)->~T(); }};
        }
        return place ? new (place) T{std::forward<Arguments>(arguments)...} : nullptr;
    }

    // For plain structs, which are never destroyed.
    template <typename T> T *copy(const T *first, size_t count) noexcept {
        T *place = static_cast<T *>(allocate(count * sizeof(T), alignof(T)));
        if (place) std::uninitialized_copy(first, first + count, place);
        return place;
    }

    // Destroys all objects, the newest first.
    void clear() noexcept {
        for (; owned_; owned_ = owned_->next) owned_->destroy(owned_->object);
        current_ = &first_;
        used_ = 0;
    }

private:
    // Its bytes follow it.
    struct Block {
        Block *next;
        size_t size;
    };
    struct Owned {
        Owned *next;
        void *object;
        void (*destroy)(void *);
    };

    void *allocate(size_t size, size_t alignment) noexcept {
        for (;; current_ = &(*current_)->next, used_ = 0) {
            if (!*current_) {
                const size_t room = size + alignment + 4096;
                void *memory = ::operator new(sizeof(Block) + room, std::nothrow);
                if (!memory) return nullptr;
                *current_ = new (memory) Block{nullptr, room};
            }
            char *bytes = reinterpret_cast<char *>(*current_ + 1);
            const size_t padding = (0 - reinterpret_cast<uintptr_t>(bytes + used_)) & (alignment - 1);
            if (used_ + padding + size > (*current_)->size) continue;
            used_ += padding + size;
            return bytes + used_ - size;
        }
    }

    Block *first_ = nullptr;
    // The link to the block that is being filled, and how much of that is taken.
    Block **current_ = &first_;
    size_t used_ = 0;
    Owned *owned_ = nullptr;
};

} // namespace detail
} // namespace pp

#endif
