// The instructions over columns, apart from launches. The target does the work, and this finds the memory for it.
#include "machine.h"

namespace vopgen::standalone {

SharedBuffer Machine::column(Type type, Count count, int items, int bits) {
    const SharedBuffer made = std::make_shared<Buffer>(*target, type, count, items, bits);
    array_items.watch(made);
    return made;
}

SharedBuffer Machine::resized(Value& source, Count count, bool may_reuse) {
    if (may_reuse && source.is_alone()) return source.column->resize(count), source.column;
    const SharedBuffer made = column_like(*source.column, count);
    made->put(0, *source.column, int(std::min(count, Count(source.column->count()))));
    return made;
}

void Machine::work_on_columns(const Instruction& instruction, Values& given, Values& made) {
    const double* const numbers = instruction.numbers.begin();
    const auto result = [&](const SharedBuffer& column) -> Buffer& { return *made.emplace_back(column).column; };
    Words words;
    if (instruction.op == Op::FILL) {
        Buffer& filled = result(column(Type(numbers[0]), given[0].count(), int(numbers[1]), int(numbers[2])));
        given[1].pack(filled.type(), words, filled.width);
        return filled.fill(words);
    }
    Buffer &first = *given[0].column, *const second = length(given) > 1 ? given[1].column.get() : nullptr;
    switch (instruction.op) {
    case Op::SIZE: return made.push_back(whole(first.count()));
    case Op::READ: {
        const double at = given[1].number;
        Values parts;
        for (int c = 0; c < size_of(first.type()); ++c) {
            int cell[2] = {};
            for (int half = 0; half < first.width && at >= 0 && at < first.count(); ++half) {
                cell[half] = first.word(c, int(at) * first.width + half);
            }
            parts.emplace_back(number_in(cell, first.type(), first.width), !is_floating(first.type()));
        }
        return made.push_back(length(parts) > 1 ? Value(parts) : parts[0]);
    }
    case Op::RESIZE:
        return made.push_back(given[1].count() == first.count() ? given[0] : resized(given[0], given[1].count()));
    case Op::TAKE:
        for (const double part : instruction.numbers) append_cell(words, part, first.type(), first.width);
        return target->take(first, *second, words, result(column_like(first, second->count())));
    case Op::CONCAT: {
        Count total = 0, at = first.count();
        for (const Value& part : given) total += part.column->count();
        for (const Value& part : given) {
            if (part.column->count() == total) return made.push_back(part);
        }
        Buffer& joined = result(resized(given[0], total));
        for (auto part = given.begin() + 1; part != given.end(); at += part++->column->count())
            joined.put(int(at), *part->column, part->column->count());
        return;
    }
    case Op::COMPACT: return compact(given, made);
    case Op::SCAN: return target->scan(first, result(column(INT, first.count() + 1LL)));
    case Op::SORT: return target->sort(first, result(column(INT, first.count())), nullptr);
    case Op::ACCUMULATE: return target->accumulate(result(resized(given[0], first.count())), *second, *given[2].column);
    case Op::BOUNDS: return target->bounds(first, second, result(column(INT, 6)));
    case Op::INTERLEAVE: {
        const int size[] = {given[1].count(), given[2].count(), given[3].count()};
        Buffer& copy = result(column(VECTOR4, first.count() ? (size[0] + 1LL) * (size[1] + 1) * (size[2] + 1) : 0));
        if (first.count()) target->interleave(first, size, numbers[0], copy);
        return;
    }
    default: throw Error{VOPGEN_FAILED, "the runtime lacks an instruction"};
    }
}

void Machine::compact(Values& given, Values& made) {
    Buffer &keep = *given[0].column, known(*target, INT);
    const int left = keep.count() ? target->count_kept(keep, known) : 0;
    made.push_back(whole(left));
    if (left == keep.count()) return void(made.insert(made.end(), given.begin() + 1, given.end()));
    vector<Buffer*> pairs;
    for (auto source = given.begin() + 1; source != given.end(); ++source) {
        const bool is_free = !target->memory && source->is_alone();
        made.push_back(is_free ? source->column : column_like(*source->column, source->column->count()));
        pairs.insert(pairs.end(), {source->column.get(), made.back().column.get()});
    }
    if (!pairs.empty()) target->move_kept(keep, known, pairs);
    for (auto moved = made.begin() + 1; moved != made.end(); ++moved) moved->column->resize(left);
}

}  // namespace vopgen::standalone
