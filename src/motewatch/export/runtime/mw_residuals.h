/* How far each channel is from what the others make of it: motewatch/detect/joint/residuals.py
   gives the reasons. Here the averages are kept standardised, and time is counted in short spans. */

typedef struct {
    float value, blame, own; /* `own` is the part of it that the reading itself shows */
} mw_contrast;

static MW_APART void mw_weigh(float passed, float step, float *weight)
{
    *weight = *weight * mw_max(1 - passed, 0) + step;
}

/* Standardise a reading, and take it into the averages. The table holds a shift and a factor for
   each channel, and `ratio` is the short span over the long. Returns the trust in the averages. */
static inline float mw_average(const float *table, int8_t width, float ratio, mw_joint *joint,
                               float *averages, float *row)
{
    float passed = joint->short_weight > 0 ? joint->passed : FLT_MAX;
    float step = mw_min(passed, MW_LONGEST_SHARE), *longs = averages + width;
    joint->passed = 0;
    mw_weigh(passed, step, &joint->short_weight);
    mw_weigh(passed * ratio, step, &joint->long_weight);
    mw_scale(table, (size_t)width, row);
    for (; width--; averages++, longs++, row++) {
        mw_approach(*row, step / joint->short_weight, averages);
        mw_approach(*row, step / joint->long_weight, longs);
    }
    return mw_min(joint->short_weight / MW_FILLED, 1);
}

/* Take their means from the averages, into `z`. The table holds each one's mean and its bounds.
   Returns the only one that is out of bounds: -1 if there is none, and `width` if there are more. */
static inline int8_t mw_stray(const float *table, int8_t width, const float *averages,
                           const float *blames, float *z)
{
    int8_t i, stray = -1;
    for (i = 0; i < 2 * width; i++, table += 3) {
        z[i] = averages[i] - mw_read(table);
        if (i >= width && blames[i - width] > MW_DRAGGING)
            continue;
        if (z[i] < mw_read(table + 1) || z[i] > mw_read(table + 2))
            stray = stray < 0 ? i : width;
    }
    return stray;
}

/* Raise the residuals to those of one view, which takes `size` averages. The table holds its
   precision matrix and then each channel's weight. `pulls` is room for `size` numbers. */
static MW_APART void mw_view(const float *table, int8_t size, int8_t width, const float *z, int8_t stray,
                             const float *row, float *pulls, mw_contrast *out)
{
    const float *weight = table + size * size;
    float squared = MW_FREEDOM;
    int8_t j;
    for (j = 0; j < size; j++) {
        pulls[j] = mw_dot(table + j * size, (size_t)size, z);
        squared += pulls[j] * z[j];
    }
    for (j = 0; j < width; j++, table += size, out++) {
        float gap = pulls[j] / mw_read(table + j), pull = pulls[j], value;
        if (!(mw_read(weight + j) > 0) || (stray >= 0 && stray != j))
            continue;
        value = mw_max(squared - gap * pull, MW_FREEDOM) / (MW_FREEDOM + (float)size);
        value = mw_limited(mw_read(weight + j) * gap / sqrtf(value), MW_LARGEST);
        out->blame += value * value * (size > width ? 1 : MW_LEVEL_BLAME);
        if (fabsf(value) > fabsf(out->value)) {
            pull += mw_dot(table, (size_t)width, row) - mw_dot(table, (size_t)width, z);
            out->value = value;
            out->own = pull / pulls[j] * fabsf(value);
        }
    }
}

/* Put the residuals in `row`. Returns the channel to blame, or -1 if its reading looks right. */
static MW_APART int8_t mw_blame(const mw_contrast *found, int8_t width, float trust, float *blames,
                           float *row)
{
    int8_t j, worst = 0, stirred = 0;
    for (j = 0; j < width; j++) {
        row[j] = trust * found[j].value;
        if (fabsf(row[j]) > MW_QUIET)
            stirred = 1;
    }
    for (j = 0; j < width; j++) {
        blames[j] = (stirred ? blames[j] : 0) + trust * trust * found[j].blame;
        if (blames[j] > blames[worst])
            worst = j;
    }
    return trust * found[worst].own > MW_QUIET ? worst : -1;
}
