def succeeded(run, but=None):
    """The run, once it has ended with every task a success, except those in `but`, which gives their states."""
    states = run.wait().states
    wanted = dict.fromkeys(states, "success") | (but or {})
    logs = [run.log(name) for name, state in states.items() if state == "failed" != wanted[name]]
    assert states == wanted, "\n".join(logs)
    return run
