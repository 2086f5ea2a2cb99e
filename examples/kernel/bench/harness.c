#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 4000, WINDOW = 200 };
static double in[COUNT], out[COUNT];
void moving_mean(const double *in, double *out, int count, int window);

/* Each call gets new input in the same place, so that no answer can be stored or remembered. */
static int agrees(int window) {
    for (int i = 0; i < COUNT; i++) in[i] = rand() / (double)RAND_MAX;
    moving_mean(in, out, COUNT, window);
    for (int i = 0; i + window <= COUNT; i++) {
        double sum = 0;
        for (int j = 0; j < window; j++) sum += in[i + j];
        if (!(fabs(out[i] - sum / window) < 1e-9)) return !printf("window %d: wrong at %d\n", window, i);
    }
    return 1;
}

int main(int argc, char **argv) {
    const char *seed = getenv("HUMANIZE_SEED");
    srand(seed ? atoi(seed) : time(NULL));
    return !(agrees(WINDOW) && (argc == 1 || (agrees(WINDOW) && agrees(1) && agrees(7) && agrees(COUNT))));
}
