/* Values are centred while they are still doubles, so that floats can hold what is left. */

/* The nearest to `value` that is at most `reach` from zero. */
static MW_APART float mw_limited(float value, float reach)
{
    return mw_max(mw_min(value, reach), -reach);
}

static inline float mw_centred(double value, const double *table)
{
#if DBL_MANT_DIG > FLT_MANT_DIG
    double origin;
#ifdef __AVR__
    memcpy_P(&origin, table, sizeof origin);
#else
    origin = *table;
#endif
    value -= origin;
    if (fabs(value) > (double)MW_LARGEST && isfinite(value))
        return value > 0 ? MW_LARGEST : -MW_LARGEST;
    return (float)value;
#else
    return value - mw_read(table);
#endif
}
