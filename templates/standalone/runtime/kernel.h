// A compiled kernel, bound to a simulation's state by its signature.
#pragma once
#include "state.h"

namespace vopgen::standalone {

// A kernel cannot grow its own tables. When it lacks room it says so and finishes as best it can. Here the lack is
// made good, the attributes are put back, and the kernel runs again.
class Attempts {
public:
    using Run = std::function<void(int begin, int end)>;

    Attempts(const Signature& signature, State& state);
    // `launch` runs a range of the elements, and changes these buffers.
    void run(const Run& launch, int begin, int end, const vector<Buffer*>& changed);
    // For a launch over no elements.
    void skip();

private:
    void prepare(Words& signals);
    Words attempt(const Run& launch, int begin, int end, Words signals);
    int lay_out_stacks(int count);
    bool lacked_queue(const Words& signals);
    bool lacked_numbers(const Words& signals);
    void deepen(const Words& signals, int count);

    State& state_;
    Count depth_ = 0;  // words of scratch an element; 0 if it uses none
    Buffer *queue_ = nullptr, *numbers_ = nullptr;
    int megabytes_ = 0, runs_ = 0;
    Geometry* numbered_ = nullptr;  // set if new elements need their true numbers
    Words earlier_, starts_;
    vector<SharedBuffer> saved_;
};

class Kernel {
public:
    Kernel(int number, State& state);

    const Signature& signature;

    // Runs the elements begin..end once at each moment. Only a repeatable kernel takes more than one.
    void run(Geometry& geometry, int begin, int end, Numbers moments);
    // Whether it stores all of an attribute without reading it.
    bool overwrites(const string& name) const;

private:
    bool update_uniforms(const Numbers& moments);
    Buffer& column(Geometry& geometry, const Field& field, int begin, int end);

    int number_;
    State& state_;
    vector<UniformSource> sources_;
    vector<TableSource> tables_;
    vector<bool> writes_;  // of each column, and then each table
    SharedBuffer uniforms_;
    Words packed_;  // as they were last sent
    Attempts attempts_;
};

}  // namespace vopgen::standalone
