from math import nan

from stream_fim.web.history import SupportHistory


def test_a_long_run_keeps_the_recent_past_and_what_still_holds_in_bounded_memory():
    history = SupportHistory()
    history.note(("steady",), 0, 0.5)
    for seq in range(5000):
        history.times[seq] = None
        for number in range(10):
            history.note((f"fad {seq} {number}",), seq, 0.1)
            history.note((f"fad {seq - 1} {number}",), seq, nan)
        history.note(("busy",), seq, seq / 5000)
        history.trim(lambda: [("steady",)])
    assert len(history) + len(history.times) <= 20_000
    assert history.support(("steady",))[1].tolist() == [0.5]
    seqs, supports = history.support(("busy",))
    assert seqs[-400:].tolist() == list(range(4600, 5000))
    assert (supports == seqs / 5000).all()
