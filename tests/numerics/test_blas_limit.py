from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from lionworkbench.numerics.blas import single_blas_thread


def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_can_be_set_by_one_thread_and_lifted_by_another():
    with single_blas_thread():
        pass
    usual, first, second = threads(), single_blas_thread(), single_blas_thread()
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with second:
            other.submit(first.__exit__, None, None, None).result()
            assert threads() == {1}
        assert threads() == usual
        with single_blas_thread():
            assert threads() == {1}
