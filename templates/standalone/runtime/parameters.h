// Parameters: keyframes, ramps, and values as users type them.
#pragma once
#include "base.h"

namespace vopgen::standalone {

struct RampPoint {
    double position;
    Numbers value;
    string basis;
};

class Parameter {
public:
    explicit Parameter(const DeclaredParameter& declared);

    const DeclaredParameter& declared;
    int revision = 0;  // counts the times that it has been set

    bool is_animated() const { return keys_.size() > 1; }
    double first_frame() const { return keys_[0].frame; }
    Numbers at(double frame) const;
    vector<RampPoint> ramp_at(double frame) const;
    // Its whole animation as cubic segments, for kernels that ask for it at times of their own.
    Numbers keyframe_segments() const;

    // Each replaces the value, or the keyframes. One number stands for every component, or a matrix's diagonal.
    void set(const Numbers& numbers);
    void set(const vector<RampPoint>& points);

private:
    struct Key {
        double frame;
        string interpolation;
        Numbers numbers;
        vector<string> bases;
    };

    int key_before(double frame) const;
    Numbers unrounded_at(double frame) const;

    vector<Key> keys_;
};

// As --set takes it: numbers apart by commas or spaces in any brackets, on or off, or a ramp's points as JSON.
void set_from_text(Parameter& parameter, const string& text);

// A ramp as the table of cubic segments that kernels read.
Numbers ramp_segments(const vector<RampPoint>& points, bool is_hsv);
bool is_ramp_basis(const string& name);

}  // namespace vopgen::standalone
