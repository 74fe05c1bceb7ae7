from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motewatch.errors import InputError
from motewatch.simulate import simulate
from motewatch.tables.read import read
from motewatch.tables.timing import stamps

TIMES = [datetime(2024, 3, 10, 9, 5) + timedelta(minutes=97 * i) for i in range(40)]
INSTANTS = [time.replace(tzinfo=UTC) for time in TIMES]


def log(cells, header="time"):
    return [f"{header};level", *(f"{cell};{20 + i % 7 / 4}" for i, cell in enumerate(cells))]


def times(readings):
    return readings.table["time"].to_list()


@pytest.mark.parametrize(
    ("header", "format"),
    [
        ("time", "%Y/%m/%d %H:%M"),
        ("time", "%d/%m/%y %H:%M"),
        ("time", "%m/%d/%y %I:%M:%S %p"),
        ("time", "%-m/%-d/%Y, %-I:%M %p"),
        ("time", "%y-%m-%dT%H:%M:%S"),
        ("Zeit", "%d.%m.%Y %H.%M.%S"),
        ("when", "%d-%b-%Y %H:%M:%S"),
        ("when", "%B %d, %Y at %I:%M%p"),
        ("when", "%a %b %e %H:%M:%S %Y"),
        ("when", "%Y-%m-%d %H:%M:%S,000"),
        ("when", "[%Y-%m-%d_%H-%M-%S]"),
        ("when", "%H:%M:%S %d/%m/%Y"),
        ("when", "%Y年%m月%d日 %H:%M"),
        ("when", "%Y%m%dT%H%M%S"),
        ("TIMESTAMP_START", "%Y%m%d%H%M"),
        ("date;time", "%d.%m.%y;%H:%M:%S"),
        ("date;time", "%d.%m.%y;%H.%M.%S"),
        ("time;date", "%I:%M %p;%m/%d/%Y"),
        ("date;time;half", "%m/%d/%Y;%I:%M;%p"),
        ("date;time", "%Y%m%d;%H%M%S"),
        ("date;hour;minute", "%Y-%m-%d;%H;%M"),
        ("year;month;day;hour;minute", "%Y;%m;%d;%H;%M"),
        ("YY;MM;DD;hh;mm", "%y;%m;%d;%H;%M"),
        ("year;month;day;time", "%Y;%b;%d;%H:%M"),
        ("year;doy;hhmm", "%Y;%j;%H%M"),
    ],
)
def test_spellings(load, header, format):
    readings = load(log([time.strftime(format) for time in TIMES], header))
    assert times(readings) == TIMES
    assert readings.table.columns == ["time", "node", "level"]


@pytest.mark.parametrize("format", ["%Y %m %d %H %M", "%Y %-j %-H%M"])
def test_parts_with_no_header(load, format):
    readings = load([f"{time:{format}} {i % 5}" for i, time in enumerate(TIMES)])
    assert (times(readings), len(readings.channels)) == (TIMES, 1)


def test_a_zone_in_a_column_of_its_own(load):
    cells = (f"{time - timedelta(hours=5)};EST" for time in TIMES)
    assert times(load(log(cells, "time;tz"))) == INSTANTS


def test_spreadsheet_days(load):
    days = [(time - datetime(1899, 12, 30)) / timedelta(days=1) for time in TIMES]
    assert times(load(log(f"{day:.6f}".replace(".", ",") for day in days))) == TIMES
    apart = [f"{int(day)};{time:%H:%M}" for day, time in zip(days, TIMES, strict=True)]
    assert times(load(log(apart, "date;time"))) == TIMES
    assert times(load(log((f"{int(day)};{day % 1}" for day in days), "date;time"))) == TIMES


@pytest.mark.parametrize("zeros, unit", [(0, "seconds"), (3, "milli"), (6, "micro"), (9, "nano")])
def test_epochs(load, zeros, unit):
    readings = load(log(int(time.timestamp()) * 10**zeros for time in INSTANTS))
    assert times(readings) == INSTANTS
    assert any(f.understood.startswith(f"time, {unit}") for f in readings.findings)


def test_a_logger_that_changes_its_unit(load):
    cells = [int(time.timestamp()) * (1000 if i > 30 else 1) for i, time in enumerate(INSTANTS)]
    assert times(load(log(cells))) == INSTANTS


def test_dates_that_run_evenly_in_two_orders(load):
    lines = log(f"{day:02}/03/24" for day in range(1, 13))
    with pytest.raises(InputError, match=r"--date-order dmy \(01 March 2024\) or --date-order mdy"):
        load(lines)
    assert times(load(lines, date_order="mdy"))[1] == datetime(2024, 2, 3)


def test_dates_in_both_orders_are_refused(load):
    with pytest.raises(InputError, match="day first and some the month"):
        load(
            log(
                [f"{day}/03/2024" for day in range(13, 20)]
                + [f"03/{day}/2024" for day in range(20, 27)]
            )
        )


def test_mixed_offsets(load):
    zones = [ZoneInfo(name) for name in ("UTC", "Asia/Kolkata", "America/St_Johns")]
    cells = [time.astimezone(zones[i % 3]).isoformat() for i, time in enumerate(INSTANTS)]
    cells[3], cells[6] = f"{TIMES[3]}Z", f"{TIMES[6] + timedelta(hours=1)} CET"
    assert times(load(log(cells))) == INSTANTS
    cells[9] = str(TIMES[9])
    with pytest.raises(InputError, match=r"log.csv:11: .*--timezone"):
        load(log(cells))
    assert times(load(log(cells), timezone="UTC")) == INSTANTS


@pytest.mark.parametrize("minutes", [10, 60])
@pytest.mark.parametrize("direction", [1, -1])
def test_row_order_settles_the_repeated_hour(load, minutes, direction):
    start = datetime(2024, 10, 26, 22, tzinfo=UTC)
    instants = [start + timedelta(minutes=minutes * i) for i in range(30)][::direction]
    local = [f"{time.astimezone(ZoneInfo('Europe/Zurich')):%F %R}" for time in instants]
    lines = log((f"{time};{node}" for time in local for node in "ab"), "time;node")
    assert times(load(lines, timezone="Europe/Zurich"))[::2] == instants


def test_a_repeated_hour_with_no_zone_is_pointed_out(load):
    readings = load(
        log(f"2024-10-27 {time}" for time in ("01:30", "02:00", "02:30", "02:00", "02:30"))
    )
    assert readings.table.height == 5
    assert any(f.notable and "--timezone" in f.understood for f in readings.findings)


def test_times_of_day_run_on_past_midnight(load):
    since = [time - datetime(2024, 3, 10) for time in TIMES]
    assert times(load(log(f"{t:%T}" for t in TIMES))) == [datetime(1970, 1, 1) + s for s in since]


def test_logs_with_no_clock(load):
    assert times(load(log([3, 4, 7], "Reading #"))) == [3, 4, 7]
    assert times(load(log([0, 0.5], "time (s)")))[1] == datetime(1970, 1, 1, 0, 0, 0, 500_000)
    assert times(load(log("aabab", "node"))) == [1, 2, 1, 3, 2]
    assert times(load(log([100, 200, 300, 5, 105], "millis"))) == [1, 2, 3, 4, 5]


def test_unknown_spellings_and_zones_are_refused(load):
    with pytest.raises(InputError, match="cannot read 'week 3, day 1' in column 'time'"):
        load(log(["week 3, day 1", "week 3, day 2"]))
    with pytest.raises(InputError, match="cannot read 'Mar 10 09:05:00'"):
        load(log(f"{time:%b %d %T}" for time in TIMES))
    with pytest.raises(InputError, match="--timezone: 'Mars'"):
        load(log(TIMES), timezone="Mars")


@settings(max_examples=40)
@given(
    st.lists(st.datetimes(datetime(1971, 1, 1), datetime(2068, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        [("ymd", "%F"), ("dmy", "%d.%m.%y"), ("mdy", "%-m/%-d/%Y"), ("ymd", "%y/%m/%d")]
    ),
    st.sampled_from(["", " %R", "T%T.%f", " %I:%M:%S %p", " %T-03:30", " %TZ"]),
)
def test_the_quick_format_agrees_with_the_pattern(moments, date, clock):
    order, format = date
    text = pl.Series([moment.strftime(format + clock) for moment in moments])
    quick = stamps.format_of(text[0], order)
    assert quick is not None
    assert stamps.parse(text, order, quick).equals(stamps.parse(text, order, None))
    assert stamps.parse(text, order, None)["time"].null_count() == 0


def test_fractions_of_any_length_agree_with_the_pattern():
    endings = [".5", "", ".02785", ".999999999", ".000001", ".29", ".1234567"] * 40
    endings += ["+00", ".5+01:00", ",5", ".", "0", " PM", ".5e3", ".-5"]
    text = pl.Series([f"2024-03-10 09:05:07{ending}" for ending in endings])
    quick = stamps.parse(text, "ymd", "%Y-%m-%d %H:%M:%S%.f")
    assert quick.equals(stamps.parse(text, "ymd", None))
    assert quick["time"].dt.microsecond()[:5].to_list() == [500_000, 0, 27_850, 999_999, 1]


def test_humidity_beside_a_date_is_no_hour(load):
    readings = load(log((f"2024-03-{day};{day + 30}" for day in range(10, 20)), "date;h"))
    assert (times(readings)[0], readings.channels) == (datetime(2024, 3, 10), ("h", "level"))


@pytest.mark.parametrize("seed", range(4))
def test_shuffled_rows_of_an_autumn_night_keep_their_times(seed):
    log = simulate(nodes=40, days=3).readings.with_columns(pl.col("time").dt.offset_by("194d"))
    log = log.sample(fraction=1, shuffle=True, seed=seed)
    assert read(log).table["time"].equals(log["time"])
