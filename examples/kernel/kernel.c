void moving_mean(const double *in, double *out, int count, int window) {
    for (int i = 0; i + window <= count; i++) {
        double sum = 0;
        for (int j = 0; j < window; j++) sum += in[i + j];
        out[i] = sum / window;
    }
}
