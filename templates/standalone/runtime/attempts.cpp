// Launches that may have to be done again, as in vopgen/runtime/attempts.py and edit_queue.py.
#include "kernel.h"

namespace vopgen::standalone {
namespace {

constexpr Count MOST_SCRATCH = 1 << 28, FIRST_DEPTH = 64, FIRST_ROOM = 1 << 16;  // words
constexpr int FIRST_PROVISIONAL = -2000000011, MOST_RUNS = 100;

}  // namespace

Attempts::Attempts(const Signature& signature, State& state) : state_(state) {
    state.shared("signals").assign(Words(SIGNALS));
    for (const Field& field : signature.tables) {
        const string kind = field.kind;
        if (kind == "scratch_tops") depth_ = FIRST_DEPTH;
        if (kind == "edit_queue") queue_ = &state.queue(key_part(field, 0)), megabytes_ = std::stoi(key_part(field, 1));
        if (kind == "provisional_numbers" || kind == "true_numbers") numbers_ = &state.shared(slot_name(field));
        if (kind == "true_numbers") numbered_ = &state.geometry.at(key_part(field, 2));
    }
}

void Attempts::skip() {
    if (queue_) queue_->resize(0);
}

void Attempts::run(const Run& launch, int begin, int end, const vector<Buffer*>& changed) {
    if (!depth_ && !queue_ && !numbers_) return launch(begin, end);
    saved_.resize(changed.size());
    for (int at = 0; at < length(changed); ++at) {
        const Type type = changed[at]->type();
        if (!saved_[at] || saved_[at]->type() != type)
            saved_[at] = std::make_shared<Buffer>(type, state_.target->memory);
        saved_[at]->copy_from(*changed[at]);
    }
    for (runs_ = 0;;) {
        Words signals(SIGNALS);
        prepare(signals);
        signals = attempt(launch, begin, end, signals);
        const bool lacked_room = lacked_queue(signals), was_misnumbered = lacked_numbers(signals);
        if (!lacked_room && !was_misnumbered) {
            if (!signals[STOP]) {
                if (queue_) queue_->resize(signals[EDITS_QUEUED]);
                return state_.shared("signals").fill({0});
            }
            deepen(signals, end - begin);
        }
        for (int at = 0; at < length(changed); ++at) changed[at]->copy_from(*saved_[at]);
    }
}

void Attempts::prepare(Words& signals) {
    if (queue_) {
        signals[EDITS_LIMIT] = megabytes_ << 18;
        queue_->discard(std::min(std::max(Count(queue_->capacity()), FIRST_ROOM), Count(signals[EDITS_LIMIT])));
    }
    if (!numbers_) return;
    numbers_->discard(3LL * state_.element_count);
    if (!numbered_) return numbers_->fill({FIRST_PROVISIONAL});
    // Each element starts from what those before it added in the last run, until a run bears that out.
    if (length(earlier_) != numbers_->count()) earlier_.assign(numbers_->count(), 0);
    const int counts[] = {numbered_->count(POINT), numbered_->count(VERTEX), numbered_->count(PRIMITIVE)};
    starts_ = earlier_;
    for (int at = 0; at < length(starts_); ++at) starts_[at] += counts[at % 3];
    numbers_->assign(starts_);
}

Words Attempts::attempt(const Run& launch, int begin, int end, Words signals) {
    Buffer& shared = state_.shared("signals");
    shared.assign(signals);
    const Count width = depth_ ? lay_out_stacks(end - begin) : end - begin;
    for (Count first = begin; first < end && !signals[STOP]; first += width) {
        launch(int(first), int(std::min(first + width, Count(end))));
        shared.address(true);
        std::copy_n(shared.row(), SIGNALS, signals.begin());
    }
    return signals;
}

// Sizes the scratch tables, and returns how many elements may run at once.
int Attempts::lay_out_stacks(int count) {
    const Count wanted =
        state_.target->memory ? std::max((1 << 26) / depth_, 1LL << 16) : std::max((1 << 22) / depth_, 1LL << 13);
    const Count width = std::min(Count(count), std::max(std::min(wanted, MOST_SCRATCH / depth_ - 16) / 64 * 64, 64LL));
    // Staggered, so that an element's words use different cache sets.
    const Count stacks = width + 16 * (width > 64 && width % 32 == 0);
    state_.shared("scratch_tops").discard(stacks);
    if (Buffer& scratch = state_.shared("scratch"); scratch.count() < stacks * depth_) scratch.discard(stacks * depth_);
    return int(width);
}

bool Attempts::lacked_queue(const Words& signals) {
    if (!queue_) return false;
    const Count needed = signals[EDITS_QUEUED], limit = Count(megabytes_) << 18;
    if (signals[EDITS_OVER] || needed > limit) {
        if (signals[WORDS_NEEDED]) return false;  // the run was spoilt, and may have gone astray
        throw Error{VOPGEN_FAILED, "its edits take over " + to_string(megabytes_) +
                                       " MB to queue; does a loop add geometry without end? "
                                       "If not, raise 'edit_megabytes' in the graph's 'limits'"};
    }
    if (needed <= queue_->count()) return false;
    queue_->discard(std::min(needed + needed / 2, limit));
    return true;
}

bool Attempts::lacked_numbers(const Words& signals) {
    if (!numbered_ || signals[STOP]) return false;
    const int* const ends = numbers_->row();
    Words earlier(earlier_.size());
    for (int at = 3; at < length(earlier); ++at) earlier[at] = earlier[at - 3] + (ends[at - 3] - starts_[at - 3]);
    if (earlier == earlier_) return false;
    earlier_ = earlier;
    if (++runs_ <= MOST_RUNS) return true;
    throw Error{VOPGEN_FAILED,
                "how much each element adds depends on the numbers that its new elements get, and that "
                "did not settle in 100 runs; loop over the elements in a step over the detail"};
}

void Attempts::deepen(const Words& signals, int count) {
    const Count needed = signals[WORDS_NEEDED], most = MOST_SCRATCH / std::min(count, 64);
    if (needed > most) {
        throw Error{VOPGEN_FAILED,
                    "one element's arrays need over " + to_string(most * 4 >> 20) +
                        " MB, which is the limit for this step; does a loop add to an array without end?"};
    }
    depth_ = std::min(std::max(2 * needed, 4 * depth_), most);
}

}  // namespace vopgen::standalone
