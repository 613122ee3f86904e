// Fills pixels for `vopgen view`. Python projects and shades; a mark is a place on the screen and a colour.

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

struct Canvas { float* colour; float* nearness; long long width, height; };
struct Mark { float x, y, nearness, colour[3]; };  // nearness is 1 / depth, which is linear on the screen
struct Sprite { Mark centre; float radius, alpha; };

static float least(float a, float b) { return a < b ? a : b; }
static float most(float a, float b) { return a > b ? a : b; }
static int within(float value, long long size) { return (int)least(most(value, 0), (float)size); }

static void blend(const Canvas& canvas, long long pixel, const float* colour, float light, float alpha) {
    float* held = canvas.colour + 3 * pixel;
    for (int c = 0; c < 3; ++c) held[c] += alpha * (light * colour[c] - held[c]);
}

// Twice the area of (a, b, p). Doubles hold the products exactly, so neighbours leave no gap between them.
static double edge(const Mark& a, const Mark& b, double x, double y) {
    return (a.x - x) * (b.y - y) - (a.y - y) * (b.x - x);
}

EXPORT void triangles(const Canvas* on, const Mark* corners, long long count) {
    const Canvas canvas = *on;
    for (const Mark* t = corners; t < corners + 3 * count; t += 3) {
        const Mark &a = t[0], &b = t[1], &c = t[2];
        const double area = edge(a, b, c.x, c.y);
        if (area == 0) continue;
        const double share = 1 / area;
        const int left = within(least(a.x, least(b.x, c.x)), canvas.width);
        const int right = within(most(a.x, most(b.x, c.x)) + 1, canvas.width);
        const int bottom = within(most(a.y, most(b.y, c.y)) + 1, canvas.height);
        for (int y = within(least(a.y, least(b.y, c.y)), canvas.height); y < bottom; ++y)
            for (int x = left; x < right; ++x) {
                const float u = edge(b, c, x + .5, y + .5) * share, v = edge(c, a, x + .5, y + .5) * share;
                const float w = edge(a, b, x + .5, y + .5) * share;
                if (u < 0 || v < 0 || w < 0) continue;
                const long long pixel = y * canvas.width + x;
                const float nearness = u * a.nearness + v * b.nearness + w * c.nearness;
                if (nearness <= canvas.nearness[pixel]) continue;
                canvas.nearness[pixel] = nearness;
                for (int k = 0; k < 3; ++k)
                    canvas.colour[3 * pixel + k] = u * a.colour[k] + v * b.colour[k] + w * c.colour[k];
            }
    }
}

// Two pixels wide. A line that lies on a surface shows in front of it.
EXPORT void lines(const Canvas* on, const Mark* ends, long long count) {
    const Canvas canvas = *on;
    for (const Mark* line = ends; line < ends + 2 * count; line += 2) {
        const Mark &a = line[0], &b = line[1];
        const float dx = b.x - a.x, dy = b.y - a.y;
        const int steps = 1 + within(most(most(dx, -dx), most(dy, -dy)), 8 * (canvas.width + canvas.height));
        for (int step = 0; step <= steps; ++step) {
            const float t = (float)step / steps, x = a.x + t * dx, y = a.y + t * dy;
            const float nearness = 1.001f * (a.nearness + t * (b.nearness - a.nearness));
            for (int row = within(y - .5f, canvas.height); row < within(y + 1.5f, canvas.height); ++row)
                for (int column = within(x - .5f, canvas.width); column < within(x + 1.5f, canvas.width); ++column) {
                    const long long pixel = row * canvas.width + column;
                    if (nearness <= canvas.nearness[pixel]) continue;
                    canvas.nearness[pixel] = nearness;
                    for (int k = 0; k < 3; ++k)
                        canvas.colour[3 * pixel + k] = a.colour[k] + t * (b.colour[k] - a.colour[k]);
                }
        }
    }
}

// Furthest first. An opaque sprite is a ball, and any other a soft puff.
EXPORT void sprites(const Canvas* on, const Sprite* all, long long count) {
    const Canvas canvas = *on;
    for (const Sprite* sprite = all; sprite < all + count; ++sprite) {
        const Mark at = sprite->centre;
        const float radius = sprite->radius, alpha = sprite->alpha, scale = 1 / (radius * radius);
        const int left = within(at.x - radius, canvas.width), right = within(at.x + radius + 1, canvas.width);
        const int bottom = within(at.y + radius + 1, canvas.height);
        for (int y = within(at.y - radius, canvas.height); y < bottom; ++y)
            for (int x = left; x < right; ++x) {
                const float dx = x + .5f - at.x, dy = y + .5f - at.y, inside = 1 - (dx * dx + dy * dy) * scale;
                const long long pixel = y * canvas.width + x;
                if (inside <= 0 || at.nearness * 1.002f < canvas.nearness[pixel]) continue;
                if (alpha < 1) blend(canvas, pixel, at.colour, 1, alpha * inside * inside);
                else blend(canvas, pixel, at.colour, .65f + .35f * inside, least(1, inside * radius * .7f));
            }
    }
}
