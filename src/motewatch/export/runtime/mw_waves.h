/* A sphere in random Fourier features. A Toeplitz matrix is stored as its draws alone. */

/* The table holds the box's low and high for each column, each wave's phase and amplitude, and
   then the draws. Waves repeat, so beyond the box the distance is measured from the box. */
static inline float mw_waves(const float *table, size_t waves, size_t stride, size_t count,
                             const float *row, float offset)
{
    const float *draws = table + 2 * (count + waves);
    float sum = 0;
    size_t i;
    for (i = 0; i < count; i++, table += 2) {
        float excess = mw_max(mw_max(mw_read(table) - row[i], row[i] - mw_read(table + 1)), 0);
        sum += excess * excess;
    }
    if (sum > 0)
        return MW_FARTHEST + sum;
    for (; waves--; table += 2, draws++) {
        float angle = mw_read(table);
        for (i = 0; i < count; i++)
            angle += row[i] * mw_read(draws + (count - 1 - i) * stride);
        sum += mw_read(table + 1) * cosf(angle);
    }
    return offset - 2 * sum;
}
