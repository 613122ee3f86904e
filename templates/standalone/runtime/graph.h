// The tables that describe one graph. graph.cpp holds them, and the rest of the runtime is the same for every graph.
#pragma once
#include <initializer_list>

namespace vopgen::standalone {

template <class T> using List = std::initializer_list<T>;
using Text = const char*;

enum Owner { POINT, VERTEX, PRIMITIVE, DETAIL, VOXEL };
enum Type { INT, FLOAT, VECTOR2, VECTOR, VECTOR4, MATRIX2, MATRIX3, MATRIX, STRING, BOOL, TABLE };

// Programs. A register is set once, and holds a column, a number, or a list of parts such as a vector's.
// Each instruction is given as: its inputs; its outputs; and its own numbers or text. A form is three numbers: a Type;
// that of the items if the column holds the places of arrays, or else -1; and the bits of each number.
enum class Op {
    WHOLE,  // none; an int; that number
    REAL,  // none; a double; that number
    PARTS,  // none; a list of doubles; those numbers
    BAKED,  // none; a value of data/baked.bin; its number
    LOAD,  // a frame; the values of that frame's file; the sequence
    LOOK,  // a frame; a parameter's "value", "ramp" table, table of "keys" or "first key"; the parameter, and which
    NOW,  // none; the "time", "frame", "time_step" or "fps"; which
    IS_ON_DEVICE,  // none; whether kernels run on a GPU
    COMPUTE,  // scalars; a function of them; its name in scalars.cpp
    SIZE,  // a column; its length
    READ,  // a column and an index; that element, or zero if there is none
    REQUIRE,  // a condition, and scalars for the braces; none; the message of the error unless it holds
    WARN,  // as REQUIRE, for a warning
    STOP,  // any; any; the message of the error
    LAUNCH,  // the end, the beginning, and operands; its stores, and what it scatters to; the launch
    FILL,  // a count and a scalar; a column of that; its form
    RESIZE,  // a column and a count; its first rows, and then rows that hold anything
    TAKE,  // a column, and one of indices; the rows at those; the value wherever there is none
    CONCAT,  // columns; their rows end to end
    COMPACT,  // flags of 0 and 1, and columns; how many flags are 1, and each column's rows where they are
    SCAN,  // ints; the sum of those before each, and then of all, which is -1 if no int holds it
    SORT,  // ints; the indices that put them in rising order, with ties by index
    ACCUMULATE,  // a column, indices, and a value for each or one for all; the column with those added, in order
    BOUNDS,  // vectors, and perhaps the indices of those that count; six keys, as support/host.cpp describes
    INTERLEAVE,  // vectors and a resolution; the copy that support/host.cpp describes; whether it wraps
    IF,  // a condition, and inputs; the outputs of the first program if it holds, or else the second's; the programs
    CHOOSE,  // a number, and inputs; the outputs of the program in that place; the programs
    REPEAT,  // what it carries, and other inputs; what it carried last; the program that tests, and the one that turns
    CALL,  // inputs; a program's outputs, which stay with the first input until any input changes; the program
    COOK,  // inputs; a program's outputs, which stay as the program says; the program
    SHIFT,  // a frame, and inputs; as COOK, at that frame
    SOLVE,  // what a solver's programs read of the loops around it; its states at this frame; the solver
    RECALL,  // none; what the solver's last step remembered, or else 0; the number of that
    REMEMBER  // a scalar; none; the number to remember it under
};

struct Instruction {
    Op op;
    List<int> inputs = {}, outputs = {};
    List<double> numbers = {};
    int node = 0;  // that it works for, among the graph's `nodes`; 0 for that of the instruction around it
    Text text = nullptr;
};

// Until when a program's outputs are good, if its inputs and its parameters stay the same.
enum class Keeps { NOTHING, TURN, FRAME, ALWAYS };

struct Program {
    Text name;
    Keeps keeps;
    List<int> parameters;
    double time_step;  // or 0 for that of its caller
    List<int> inputs, outputs;
    List<Instruction> instructions;
};

// What goes in one of a kernel's tables or uniforms. Unless it says otherwise, its numbers are places among the
// launch's inputs, with -1 for one that is left out.
enum class Slot {
    ARGUMENT,
    SCATTERED,  // a column that the kernel changes by index
    BAKED,  // the number of a value of data/baked.bin
    TEXT,  // the number of a string
    TIME,
    FRAME,
    TIME_STEP,
    FPS,
    TREE,  // of positions, the flags of the items that count, and triangles
    ORDER,  // in which to visit the points at some positions
    INTERLEAVED,  // a copy that a kernel can do without, and is given empty
    // The rest are the tables that retry.cpp and journal.cpp describe.
    SIGNALS,
    CANCEL_FLAG,
    SCRATCH,
    SCRATCH_TOPS,
    ARRAY_ITEMS,
    NEW_ARRAY_ITEMS,
    RECORDS,  // the number of a channel, as for the next two
    CURSOR,
    TALLIES
};

struct Field {
    Slot slot;
    List<int> numbers;
    Type type;
    bool is_changed;
};

// A column that a kernel makes. It takes the place of the input at `base`, if that is not -1.
struct Store {
    List<int> form;
    int base;
    bool may_reuse;  // its memory, if nothing else holds that
};

struct Scattered {
    int base;
    bool may_reuse;
};

struct Launch {
    Text name;
    int kernel;
    Text element;  // what one is called in messages
    List<int> loads;
    List<Store> stores;
    List<Scattered> scattered;
    List<Field> tables, uniforms;
    int uniform_words, bits;
    bool repeatable, prepare_reads_tables;
    int work, traffic;  // roughly, the instructions for an element: each time that it is run, and once a launch
};

// A kernel's entry points on one target. It may have no `prepare`.
struct Code {
    const void *prepare, *run;
};

struct Clock {
    int start, end, substeps, first_substeps;
    double fps;
};

// A solver's first value is the number of its phase, which says what the others are and which programs take them.
struct Phase {
    int reset, step;  // for the start of each frame, and for each substep; or -1
    bool repeats;  // the step is one kernel, which can make many runs in one launch
};

struct DeclaredSolver {
    Clock clock;
    int start;  // the program that gives its first values
    bool forgets;  // no frame depends on the one before
    List<int> memory;  // the numbers that its steps remember under
    List<Phase> phases;
};

struct DeclaredKey {
    double frame;
    Text interpolation;
    List<double> numbers;  // of a ramp, each point's position and then its value
    List<Text> bases;  // of a ramp, each point's interpolation
};

struct DeclaredParameter {
    Text name;  // null for the keys of one node's parm
    Type type;
    bool is_ramp, is_hsv, is_compiled_in;
    List<DeclaredKey> keys;
};

// Text with frame numbers in it: each part, and then the frame padded to `digits` unless that is -1.
struct NamePart {
    Text text;
    int digits;
};

struct Sequence {
    List<NamePart> file;  // in the data folder
    bool is_always_needed;
};

// What a kernel's prints hold, by the string that their records begin with.
struct PrintedValue {
    Type type;
    bool is_array;
};

struct Heading {
    int string;
    Text origin;
    List<PrintedValue> values;
    int bits;
};

// Geometry, for the writers and the API alone. A program gives the number of a schema, and then that schema's values.
struct Attribute {
    Owner owner;  // a volume's voxels are under VOXEL
    Text name;
    Type type;
    int place;
};

// Its voxels, placement, background, own rows, leaves, masks, tiles and fills follow one another from its `place`.
struct SparseVolume {
    Text name, grid_class, vector_type;
    int place;
};

struct Schema {
    int topology;  // the place of the offsets, which the vertices' points and the flags of closed ones follow; or -1
    List<Attribute> attributes;
    List<SparseVolume> volumes;
};

struct Result {
    int program;
    List<Schema> schemas;
};

struct DeclaredGeometry {
    Text name;
    Result before, after;  // the first frame
};

struct Output {
    Text geometry;
    List<NamePart> file;
    enum Format { OBJ, PLY, ASCII_PLY, BGEO, VDB } format;
    Text attribute;  // in place of P, or null
    List<Text> attributes;  // none for all
    int every;
};

struct Assumptions {
    double catmull_rom_end_slope, monotone_cubic_end_slope, curve_thickness, frame_width;
};

struct Graph {
    Text name, software;
    Clock frames;
    int named_parameters;  // which come first
    List<DeclaredParameter> parameters;
    List<DeclaredGeometry> geometry;
    List<Output> outputs;
    List<Program> programs;
    List<Launch> launches;
    List<DeclaredSolver> solvers;
    List<Sequence> sequences;
    List<Text> nodes, strings;
    List<Heading> headings;
    Assumptions assumptions;
};

extern const Graph GRAPH;
extern const unsigned long long STAMP;  // what the sums of its data files start from

Code cpu_code(int kernel);
Code cuda_code(int kernel);

}  // namespace vopgen::standalone
