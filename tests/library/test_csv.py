import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import blocks as b

CLEAN = "time [s],rudder [deg],speed (kn)\n0,0,7.5\n0.5,-2.25,8\n1,10,8.125\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
BODY = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return b.read_series(tmp_path / "log.csv", **options)

    return read


SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "spaces": "time[s]  rudder[deg]  speed(kn)\n" + BODY.replace(",", "   "),
    "quoted decimal commas": '"' + SEMICOLONS.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "titles": 'Trial 3; "Otter", calm\nLength,2.0\nBy,day,night\n\n' + CLEAN,
    "padded title": "Trial 3;;\n;;\n" + SEMICOLONS,
    "separator line": "sep=;\n" + SEMICOLONS,
    "capitals": CLEAN.upper(),
    "comments": "# logger 2\n# " + CLEAN.replace("\n1,", "\n# turn, 2\n1,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row of units": "t,rudder,speed\n[s],[°],kts\n" + BODY,
    "minus sign": CLEAN.replace("-", "−"),
    "time of day": "time,rudder [deg],speed [kn]\n9:59:59.5,0,7.5\n10:00:00,-2.25,8\n10:00:00.5,10,8.125",
    "dates": "timestamp,rudder [deg],speed [kn]\n2024-02-29T23:59:59.5Z,0,7.5\n"
    "2024-03-01T01:00:00+01:00,-2.25,8\n2024-03-01T00:00:00.5Z,10,8.125",
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(read, name):
    series = read(SAME[name])
    assert series.times.tolist() == [0, 0.5, 1]
    assert_allclose(series.column("rudder"), np.radians([0, -2.25, 10]), rtol=1e-15)
    assert_allclose(series.column("speed", "m/s"), np.array([7.5, 8, 8.125]) * 1852 / 3600, rtol=1e-15)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("time,u\n0,1\n\n0,2\n", "line 4: the time 0 s is repeated"),
        ("Title\ntime,u\n0,1\n2,2\n1,3\n", "line 5: the time 1 s comes after 2 s"),
        ("time,u\n0,1\n1,\n", "line 3: 'u' has no value"),
        ("time,u\n0,1\n,2\n", "line 3: 'time' has no value"),
        ("time,u\n0,1\n#N/A,2\n", "line 3: 'time' has no value"),
        ("time,u\n0,1\n#REF!,2\n", "line 3: '#REF!'"),
        ("time,u\n0,1\n1,inf\n", "line 3: 'inf'"),
        ("time;u\n0;1,5\n1;off\n", "line 3: 'off'"),
        ("time,u\n0,1\nTotal,1\n", "line 3: 'Total'"),
        ("time,u\n0,1\ntime,u\n1,1\n2,1\n", "line 3: 'time'"),
        ("time,u\n0,1\n1,2,5\n", "line 3, has more cells"),
        ("time,u\n" + "0,1\n" * 1100 + "1,2,5\n", "line 1102"),
        ("time;u\n0;1,500\n1;2\n", "line 2: the ',' in '1,500' may mark decimals or thousands"),
        ("time;u\n0;1.500\n1;2\n", "may mark decimals or thousands"),
        ("time;u\n0,5;1.500\n1;2\n", "line 2: '1.500'"),
        ("time,u\n01/02/2024 10:00,1\n", "line 2: '01/02/2024 10:00'"),
        ("time,u,u\n0,1,2\n", "several columns for 'u'"),
        ("time,u (true)\n0,1\n", "is not a unit"),
        ("time,u [KN]\n0,1\n", "may mean 'knot' or 'kN'"),
        ("time,u(t)\n0,1\n", r"no column 'u'.*'u\(t\)'"),
        ("time [m],u\n0,1\n", "does not convert to 's'"),
        ("Zeit,u\n0,1\n", "time="),
        ("time u v\n0 1 2\n1   3\n", "line 3, has fewer values"),
        ("0,1\n1,2\n", "no header row"),
        ("", "no header row"),
        ("time,u [°]\n0,1\n".encode("cp1252"), "encoding='cp1252'"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_doubtful_files_are_refused_with_the_cause(read, content, words):
    with pytest.raises(b.BlocktackleError, match=words):
        read(content).column("u")


def test_options_settle_the_doubts(read):
    assert read("time;u\n0;1,500\n", decimal=",").column("u") == [1.5]
    assert read("time;u\n0,5;1.500\n", thousands=".").column("u") == [1500]
    assert read("Time on log [min], u\n2, 1\n", time="time_on_log").times == [120]
    assert read(CLEAN.encode("utf-16"), encoding="utf-16").names == ["rudder", "speed"]
    lenient = read("time,u\n0,1\n0,\n", repeats=True)
    assert_allclose(lenient.column("u", gaps=True), [1, np.nan])


def test_letter_case_tells_columns_apart_where_it_must(read):
    series = read("time,T,u,U\n0,1,2,3\n")
    assert [series.column(name)[0] for name in series.names] == [1, 2, 3]


def test_numbers_are_read_to_the_last_bit(read):
    numbers = np.random.default_rng(0).normal(size=200).tolist()
    text = "time,u\n" + "".join(f"{i},{number!r}\n" for i, number in enumerate(numbers))
    assert read(text).column("u").tolist() == numbers


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(b.FileError, match=r"absent\.csv"):
        b.read_table(tmp_path / "absent.csv")


def test_an_index_of_dates_gives_the_times():
    frame = pd.DataFrame({"u": [1, 2]}, index=pd.date_range("2024-01-01", periods=2, freq="min"))
    assert b.read_series(frame).times.tolist() == [0, 60]
