/* A sphere under a polynomial kernel. */

static float power(float base, int degree)
{
    float product = 1;
    while (degree--)
        product *= base;
    return product;
}

/* The distance, less its constant. The table holds each centre's coordinates, then its weight. */
static inline float mw_polynomial(const float *table, size_t centres, size_t count,
                                  const float *row, float gamma, float coef0, int degree)
{
    float sum = 0, norm = 0;
    size_t i;
    for (i = 0; i < count; i++)
        norm += row[i] * row[i];
    for (; centres--; table += count + 1)
        sum += mw_read(table + count) * power(gamma * mw_dot(table, count, row) + coef0, degree);
    return power(gamma * norm + coef0, degree) - 2 * sum;
}
