from oracle import judge


def test_every_finding_is_borne_out_by_running_the_program():
    false_alarms, counts = judge(range(300))
    assert false_alarms == []
    assert counts["leaky"] > 100
    assert counts["found"] / counts["leaky"] > 0.9
