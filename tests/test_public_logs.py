"""Every public log scans with no options."""

import pytest

import motewatch

LOGS = [
    "logger-formats/arduino/*",
    "logger-formats/excel/*",
    "logger-formats/hobo/2*",
    "logger-formats/hobo/6*",
    "logger-formats/home-assistant/*",
    "logger-formats/purpleair/*",
    "logger-formats/sensor-community/*",
    "logger-formats/tasmota/s*",
    "logger-formats/tasmota/w*",
    "logger-formats/thingspeak/edge-anomaly/*",
    "logger-formats/thingspeak/hydroponics/*",
    "logger-formats/tmote-ulb/R1.txt",
    "logger-formats/toa5/*",
    "logger-formats/tomst/*",
    "suthaharan-2010/*",
    "sensorscope-stbernard/*[0-9].txt",
    "debruijn-2016/intel/injected_mixed/*",
    "debruijn-2016/sensorscope/motes_clean/*",
    "skab/valve1/*",
    "nab/realKnownCause/*",
    "uci-air-quality/*",
    "uci-occupancy/*",
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pattern", LOGS)
def test_a_public_log_scans_with_no_options(data, pattern, tmp_path):
    result = motewatch.scan(sorted(data.glob(pattern)))
    result.write(tmp_path)
    judged = result.readings
    assert judged.select(result.source.table.columns).equals(result.source.table)
    assert set(judged["qc_flag"]) <= {1, 2, 3, 4, 9}
    assert judged.height < 24 or (judged["qc_flag"] == 1).any()
    assert result.incidents.height <= (300 if "injected" in pattern else 1000)
