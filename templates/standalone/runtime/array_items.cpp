#include "array_items.h"

#include <unordered_map>

namespace vopgen::standalone {
namespace {

constexpr Count MOST_ITEM_WORDS = 1 << 30;

}  // namespace

ArrayItems::ArrayItems(Target& target, Buffer& baked)
    : table(target, INT, baked.count()), used(baked.count()), baked_(used), compacted_(used) {
    table.put(0, baked, used);
}

void ArrayItems::watch(const SharedBuffer& column) {
    if (!column || column->items < 0) return;
    if (columns_.size() == columns_.capacity()) {
        const auto has_gone = [](const std::weak_ptr<Buffer>& each) { return each.expired(); };
        columns_.erase(std::remove_if(columns_.begin(), columns_.end(), has_gone), columns_.end());
    }
    columns_.push_back(column);
}

void ArrayItems::make_room(Count words) {
    words = std::max(words, table.count() + 1LL);
    if (words > MOST_ITEM_WORDS)
        throw Error{VOPGEN_FAILED, "a simulation's array attributes may hold 4 GB, and these need more"};
    table.resize(std::min(2 * words, MOST_ITEM_WORDS));
}

void ArrayItems::tidy() {
    if (used < std::min(4LL * compacted_ + (1 << 16), (MOST_ITEM_WORDS + compacted_) / 2)) return;
    const int* const words = table.row();
    Words kept;
    std::unordered_map<int, int> moved;
    for (const auto& each : columns_) {
        const SharedBuffer column = each.lock();
        for (int at = 0; column && at < column->count(); ++at) {
            const int place = column->row()[at];
            if (place < baked_ || place >= used) continue;  // a row that nothing has set yet holds anything
            const Count end = place + 1 + Count(words[place]) * size_of(Type(column->items)) * column->bits / 32;
            if (end <= place || end > used) continue;
            const auto [found, is_new] = moved.try_emplace(place, baked_ + length(kept));
            if (is_new) kept.insert(kept.end(), words + place, words + end);
            column->changed_row()[at] = found->second;
        }
    }
    std::copy(kept.begin(), kept.end(), table.changed_row() + baked_);
    used = compacted_ = baked_ + length(kept);
}

}  // namespace vopgen::standalone
