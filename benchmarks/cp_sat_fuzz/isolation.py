"""Running checks in child processes, since CP-SAT answers some models by aborting."""

import multiprocessing
import os
import signal

_HUNG_SECONDS = 20


def outcomes(check, cases):
    """Each case with its outcome. One child serves until it dies, and then another takes over.

    `check(case)` yields outcomes, and the last counts. So it can first yield what the outcome
    will be if the next step kills the process.
    """
    context, done = multiprocessing.get_context("fork"), 0
    while done < len(cases):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_serve, args=(check, cases[done:], sender), daemon=True)
        child.start()
        sender.close()
        outcome = "the fuzzer fails"
        try:
            while done < len(cases):
                if (received := receiver.recv()) is not None:
                    outcome = received
                    continue
                yield cases[done], outcome
                outcome, done = "the fuzzer fails", done + 1
        except EOFError:
            yield cases[done], outcome
            done += 1
        finally:
            child.kill()
            child.join()
            receiver.close()


def _serve(check, cases, sender):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # an abort prints a page of stack frames
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for case in cases:
        signal.alarm(_HUNG_SECONDS)
        for outcome in check(case):
            sender.send(outcome)
        sender.send(None)
