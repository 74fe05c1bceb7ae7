/* What follows a linear map in the layers of a deep belief network. */

static inline void mw_sigmoid(size_t count, float *row)
{
    for (; count--; row++) {
        float small = mw_decay(MW_DECAY_RATE * fabsf(*row));
        *row = (*row > 0 ? 1 : small) / (1 + small);
    }
}

static inline void mw_residual(size_t count, const float *scaled, float *row)
{
    while (count--)
        *row++ -= *scaled++;
}
