// Globals, heap arrays and index arithmetic, as people write them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

static struct {
    int calls;
    double total;
    unsigned buckets[8];
    char name[6];
    struct { short low, high; } range;
} stats = {.total = 0.5, .name = "stats", .range = {100, -100}};

static _Thread_local struct { long hits; long misses; } cache;
static int corners[3] = {7, 8, 9};
static struct { int x, y; } shown = {1, 2};

APART static void record(int value) {
    stats.calls++;
    stats.total += value;
    stats.buckets[value & 7]++;
    if (value < stats.range.low) stats.range.low = value;
    if (value > stats.range.high) stats.range.high = value;
    if (value % 3) cache.hits++; else cache.misses++;
    corners[1] += corners[2] ^ value;
}

APART void show(const int *p) { printf("%d %d\n", p[0], p[1]); }

typedef struct { char tag; double mass; int position[4]; short charge; } Particle;
static Particle *particles;

struct edge { int from; long weight; };
static struct edge *edges;

struct cell { int key; float value; char used; };
static struct cell *table;

APART int create(int count) {
    particles = malloc(count * sizeof(Particle));
    if (!particles) return 0;
    for (int i = 0; i < count; i++) {
        particles[i].tag = 'a' + i % 26;
        particles[i].mass = i * 1.5;
        particles[i].charge = -i;
        particles[i].position[i & 3] = i;
    }
    return 1;
}

APART double weigh(int count) {
    double sum = particles->mass + particles[2].charge;
    for (int i = 1; i < count - 1; i++)
        sum += particles[i - 1].mass * particles[i + 1].charge + particles[i].position[i & 3];
    return sum + particles[count - 1].tag;
}

APART int connect(size_t count) {
    free(edges);
    if ((edges = calloc(count, sizeof *edges)) == NULL) return 0;
    for (size_t i = 0; i < count; i += 2) edges[i].weight = edges[i].from + 3 * i;
    return 1;
}

APART int reserve(size_t count) {
    table = malloc((count + 1) * sizeof(struct cell));
    return table != NULL;
}

APART void put(size_t at, int key) {
    table[at].key = key;
    table[at].value = key / 4.0f;
    table[at].used = 1;
}

APART float get(size_t at) { return table[at].used ? table[at].key + table[at].value : 0; }

APART long smooth(int (*grid)[10], int rows, unsigned shift) {
    long sum = 0;
    for (int y = 1; y < rows - 1; y++)
        for (int x = 1; x < 9; x++)
            sum += grid[y - 1][x] + 2 * grid[y + 1][x + 1] - grid[y][9 - x] + grid[y][(shift + 3) % 10];
    return sum;
}

APART int pair(const int *values, long at) { return values[at + 1] - values[at - 2]; }

int main(int argc, char **argv) {
    for (int i = 0; i < 40; i++) record(i * 7 % 23);
    printf("%d %.1f %u %c\n", stats.calls, stats.total, stats.buckets[5], stats.name[argc & 3]);
    printf("%d %d %ld %ld\n", stats.range.low, stats.range.high, cache.hits, cache.misses);
    printf("%d %d\n", corners[0], corners[1]);
    show(&shown.x);

    if (!create(49 + argc)) return 1;
    printf("%.1f\n", weigh(49 + argc));
    free(particles);
    particles = NULL;

    printf("%d", connect((size_t)argc << 60));
    printf(" %d", connect(10));
    printf(" %ld %ld\n", edges[4].weight, edges[argc + 4].weight);

    if (!reserve(argc + 4)) return 1;
    put(argc + 4, 10);
    printf("%.1f\n", get(argc + 4));
    free(table);

    int grid[6][10];
    for (int i = 0; i < 60; i++) grid[i / 10][i % 10] = i * i % 17;
    printf("%ld %d\n", smooth(grid, 5 + argc, -argc), pair(grid[1], argc + 3));
    return 0;
}
