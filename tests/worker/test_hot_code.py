from downwind.worker.agent import hot_code


def test_a_function_that_was_called_gets_an_equal_copy_of_its_code_and_no_other_does():
    def called(step=2):
        return [step * number for number in range(3)]

    def idle():
        return 1

    before = called.__code__, idle.__code__
    hot_code.gather(called)
    assert called.__code__ is not before[0] and called.__code__ == before[0]
    assert idle.__code__ is before[1]
    assert called() == [0, 2, 4]
