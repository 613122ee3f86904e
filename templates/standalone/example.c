/* Embeds the graph: lists its parameters, doubles the first float, steps, and reads each geometry's positions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vopgen.h"

static void check(vopgen_status status) {
    if (status == VOPGEN_OK) return;
    fprintf(stderr, "error %d: %s\n", (int)status, vopgen_message());
    exit(1);
}

int main(int count, char** arguments) {
    const vopgen_graph graph = vopgen_describe();
    vopgen_simulation* simulation;
    check(vopgen_create("auto", count > 1 ? arguments[1] : "data", &simulation));

    for (int number = 0, is_doubled = 0; number < graph.parameters; ++number) {
        const vopgen_parameter parameter = vopgen_parameter_at(number);
        printf("parameter %s: %s\n", parameter.name, parameter.type);
        if (!is_doubled && !strcmp(parameter.type, "float")) {
            double value;
            check(vopgen_get(simulation, parameter.name, &value, 1));
            value *= 2, is_doubled = 1;
            check(vopgen_set(simulation, parameter.name, &value, 1));
        }
    }

    check(vopgen_step(simulation, 3));

    for (int number = 0; number < graph.geometries; ++number) {
        vopgen_values positions;
        check(vopgen_attribute(simulation, vopgen_geometry_at(number), "point", "P", VOPGEN_HOST, &positions));
        printf("geometry %s: %d points\n", vopgen_geometry_at(number), positions.count);
        const float *x = (const float*)positions.data, *y = x + positions.stride, *z = y + positions.stride;
        if (positions.count) printf("the first is at %.9g %.9g %.9g\n", x[0], y[0], z[0]);
    }
    vopgen_destroy(simulation);
    return 0;
}
