// A stable radix sort on the CPU. The keys' highest digit deals them into buckets that fit the cache, and each thread then
// finishes whole buckets. Only the bits in which keys differ cost anything, and what is nearly in order costs less.
namespace {

constexpr int DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS;
constexpr int IN_CACHE = 4096;  // entries that are sorted on the stack

typedef unsigned long long Entry;  // a key, less the least one; and below that its index

int bit_length(unsigned number) { return number ? 32 - __builtin_clz(number) : 0; }

struct Sorter {
    int *order, *sorted;  // the second may be null
    unsigned low;  // the least key
    Entry *entries, *spare;
    int* tallies;  // for each part and digit

    void store(int at, Entry entry) const {
        order[at] = int(entry);
        if (sorted) sorted[at] = int(unsigned(entry >> 32) + low);
    }

    // By insertion, unless that proves to be slow. It leaves equal keys in their order either way.
    static bool settle(Entry* items, int count) {
        for (int i = 1, moves = 0; i < count; ++i) {
            const Entry entry = items[i];
            if (items[i - 1] < entry) continue;
            int at = i;
            for (; at && items[at - 1] > entry; --at) items[at] = items[at - 1];
            items[at] = entry;
            if ((moves += i - at) > 2LL * i + 96) return false;
        }
        return true;
    }

    // Sorts some entries that differ only in the keys' low bits, from the lowest digit up.
    void finish(int begin, int count, int bits) const {
        Entry near[IN_CACHE], *from = entries + begin, *to = count <= IN_CACHE ? near : spare + begin;
        const int widest = least(DIGIT_BITS, bit_length(count) + 1), passes = (bits + widest - 1) / widest;
        if (!passes || (passes > 1 && settle(from, count))) {
            for (int i = 0; i < count; ++i) store(begin + i, from[i]);
            return;
        }
        const int width = (bits + passes - 1) / passes, mask = (1 << width) - 1;
        for (int pass = 0, shift = 32; pass < passes; ++pass, shift += width) {
            int places[DIGITS];
            for (int digit = 0; digit <= mask; ++digit) places[digit] = 0;
            for (int i = 0; i < count; ++i) ++places[from[i] >> shift & mask];
            for (int digit = 0, sum = 0; digit <= mask; ++digit) sum += places[digit], places[digit] = sum - places[digit];
            if (pass + 1 == passes) {
                for (int i = 0; i < count; ++i) store(begin + places[from[i] >> shift & mask]++, from[i]);
            } else {
                for (int i = 0; i < count; ++i) to[places[from[i] >> shift & mask]++] = from[i];
                Entry* const done = to;
                to = from, from = done;
            }
        }
    }

    // Deals `entry(i)`, for each i below `count`, into buckets from `begin` on, and sorts those.
    template <class Source> void deal(const Source& entry, int begin, int count, int bits, int threads) const {
        const int width = bits <= DIGIT_BITS ? bits : least(DIGIT_BITS, greatest(bit_length(count) - 11, 4));
        const int rest = bits - width, digits = 1 << width;
        const Parts parts(count, threads);
        parts.each([&](int part, int first, int end) {
            const int shift = 32 + rest, mask = digits - 1;
            int* const tally = tallies + part * DIGITS;
            for (int digit = 0; digit <= mask; ++digit) tally[digit] = 0;
            for (int i = first; i < end; ++i) ++tally[entry(i) >> shift & mask];
        });
        int starts[DIGITS + 1];
        for (int digit = 0, sum = begin; digit < digits; ++digit) {
            starts[digit] = sum;
            for (int *tally = tallies + digit, part = 0; part < parts.count; ++part, tally += DIGITS) sum += *tally, *tally = sum - *tally;
        }
        starts[digits] = begin + count;
        parts.each([&](int part, int first, int end) {
            const Sorter self = *this;  // so that no store is taken to change these
            const Source source = entry;
            const int shift = 32 + rest, mask = digits - 1;
            int* const places = tallies + part * DIGITS;
            for (int i = first; i < end; ++i) {
                const Entry each = source(i);
                const int place = places[each >> shift & mask]++;
                shift > 32 ? void(self.entries[place] = each) : self.store(place, each);
            }
        });
        if (!rest) return;
        const int most = greatest(count / threads / 2, 16 * IN_CACHE);  // a larger bucket is dealt again
        in_parallel(0, digits, 1, threads, [&](int digit, int) {
            if (const int size = starts[digit + 1] - starts[digit]; size <= most) Sorter(*this).finish(starts[digit], size, rest);
        });
        for (int digit = 0; digit < digits; ++digit) {
            if (const int size = starts[digit + 1] - starts[digit]; size > most) deal_again(starts[digit], size, rest, threads);
        }
    }

    void deal_again(int begin, int count, int bits, int threads) const {
        const Sorter swapped{order, sorted, low, spare, entries, tallies};
        swapped.deal([from = entries + begin](int i) { return from[i]; }, begin, count, bits, threads);
    }
};

}  // namespace

// `sorted` may be null. `room` is a vector4 column with a sixteenth more elements than there are keys, and 1024 besides.
// For IN_CACHE keys or fewer it is not needed.
VOPGEN_EXPORT void vopgen_sort(const Column* keys, const Column* order, const Column* sorted, const Column* room, int threads) {
    const int *const key = keys->data, count = keys->size;
    const Parts parts(count, threads);
    struct Survey { int low, high, falls; } surveys[Parts::MOST], whole{NO_BOUND, ~NO_BOUND, 0};
    parts.each([&](int part, int begin, int end) {
        int low = key[begin], high = low, falls = begin && key[begin - 1] > low;
        for (int i = begin + 1; i < end; ++i) low = least(low, key[i]), high = greatest(high, key[i]), falls |= key[i - 1] > key[i];
        surveys[part] = {low, high, falls};
    });
    for (const Survey* each = surveys; each < surveys + parts.count; ++each) {
        whole = {least(whole.low, each->low), greatest(whole.high, each->high), whole.falls | each->falls};
    }
    if (!whole.falls) {
        parts.each([to = order->data](int, int begin, int end) {
            for (int i = begin; i < end; ++i) to[i] = i;
        });
        if (sorted) vopgen_join(sorted, 0, count, keys, 1, threads);
        return;
    }
    Entry few[IN_CACHE], *const entries = count > IN_CACHE ? reinterpret_cast<Entry*>(room->data) : few;
    const unsigned low = whole.low;
    const Sorter sorter{order->data, sorted ? sorted->data : nullptr, low, entries, entries + count,
                        count > IN_CACHE ? room->data + 4LL * count : nullptr};
    const auto entry = [key, low](int i) { return Entry(key[i] - low) << 32 | unsigned(i); };
    const unsigned range = whole.high - low;
    if (parts.count < 3 && range < least(2u * count, 1u << 16)) {  // so few values that one count of them does it all
        int* const places = reinterpret_cast<int*>(entries);
        for (unsigned value = 0; value <= range; ++value) places[value] = 0;
        for (int i = 0; i < count; ++i) ++places[key[i] - low];
        for (unsigned value = 0, sum = 0; value <= range; ++value) sum += places[value], places[value] = sum - places[value];
        for (int i = 0; i < count; ++i) sorter.store(places[key[i] - low]++, entry(i));
        return;
    }
    const int bits = bit_length(range);
    if (count > IN_CACHE) return sorter.deal(entry, 0, count, bits, threads);
    for (int i = 0; i < count; ++i) entries[i] = entry(i);
    sorter.finish(0, count, bits);
}
