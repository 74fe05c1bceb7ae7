/* A sum of Gaussian kernels. The distance is a constant less twice this sum, but is never formed:
   a small sum would vanish beside the constant. The table holds, for each centre, its coordinates
   and then its weight. */

static inline float mw_rbf_sum(const float *table, size_t centres, size_t count, const float *row,
                               float gamma)
{
    float sum = 0;
    for (; centres--; table += count + 1)
        sum += mw_decay(mw_squared_distance(table, count, row) * (MW_DECAY_RATE * gamma)) *
               mw_read(table + count);
    return sum;
}

/* The same with the estimators' two rules. A row within a squared distance `same` of a centre
   does not vouch for itself: `least` - `trace` is taken from that weight. And where the sum is
   faint, the nearest centre ranks the rows. */
static inline float mw_rbf_score(const float *table, size_t centres, size_t count, const float *row,
                                 float gamma, float same, float least, float trace)
{
    float sum = 0, lost = 0, nearest = FLT_MAX;
    for (; centres--; table += count + 1) {
        float distance = mw_squared_distance(table, count, row), term = mw_read(table + count);
        float before = sum;
        if (distance <= same && nearest > same)
            term = term - least + trace;
        else
            term *= mw_decay(distance * (MW_DECAY_RATE * gamma));
        term += lost; /* Kahan's summation, as there may be many thousands */
        sum += term;
        lost = term - (sum - before);
        nearest = mw_min(nearest, distance);
    }
    return fabsf(sum) < MW_FAINT ? -MW_FAINT * logf(1 + gamma * nearest) : sum;
}
