"""The memory-bound operators of PyTorch's OpInfo suite: every entry of `op_db` but these kinds."""

import re
from typing import Any

EXCLUDED = {
    "It is bound by arithmetic: a product, a convolution, a factorisation or a transform": r"""
        (sparse\.)?(sampled_)?(add|addb|badd)?b?mm.* (add)?mv v?dot (__r)?matmul(__)? inner
        tensordot einsum cov corrcoef
        F\.(bi)?linear.* F\.conv.* .*attention.* torch\._scaled_mm.* [cp]dist F\.pdist F\.ctc_loss
        linalg\.(?!cross|vecdot|vector_norm).* norm\.nuc cholesky.* geqrf lu.* matrix_exp ormqr
        triangular_solve svd.* pca_lowrank pinverse logdet fft\.(?!i?fftshift).* i?stft
    """,
    "It is bound by arithmetic: a special function that takes a series or an iteration": r"""
        i0 .*gamma.* erfinv gcd lcm special\.(?!entr|ndtr$|xlog1py).*
    """,
    "It sorts, searches or hashes": r"""
        (arg|m)?sort kthvalue (nan)?median (nan)?quantile mode searchsorted bucketize isin hist.*
        hash_tensor
    """,
    "Its result is random, or undefined": r"""
        cauchy exponential geometric (log_)?normal.* uniform rand.* multinomial bernoulli F\.rrelu
        F\..*dropout.* F\.fractional_max_pool.* (new_)?empty.* resize.*
    """,
    "Its result is not a tensor, or has a shape that depends on the data": r"""
        item allclose equal broadcast_shapes masked_select unique.* nonzero.* argwhere bincount
        combinations repeat_interleave _segment_reduce.* F\.embedding_bag
    """,
    "It moves no memory": r"""
        positive conj.* real resolve_.* contiguous to broadcast_(to|tensors) (unsafe_)?chunk
        expand(_as)? (linalg\.)?diagonal meshgrid.* as_strided(\.partial_views)? narrow permute
        (unsafe_|tensor_|[hvd])?split(\.list_args|_with_sizes)? select slice ravel reshape(_as)?
        view(_as)? atleast_.d (un)?flatten unbind unfold movedim (un)?squeeze(\.multiple)?
        transpose m?[TH] t
    """,
    "It needs complex numbers, sparse tensors or CUDA": r"""
        imag .*complex polar c(double|float|half) view_as_real to_sparse jiterator.* .*without_cudnn
    """,
    "It is another spelling of an entry, or a prototype's wrapper around some": r"""
        __r.*__ (?!index_).*_copy .*\.(unbiased|binary|with_dtype|tensor_overload|grad) true_divide
        round\.decimals_0 masked\..* signal\..*
    """,
}
_EXCLUDED = re.compile("|".join(" ".join(EXCLUDED.values()).split()))


def name_of(entry: Any) -> str:
    name = ".".join(filter(None, (entry.name, entry.variant_test_name)))
    return name.replace("nn.functional.", "F.")


def memory_bound() -> dict[str, Any]:
    """It needs the package expecttest."""
    from torch.testing._internal.common_methods_invocations import op_db

    return {name_of(each): each for each in op_db if not _EXCLUDED.fullmatch(name_of(each))}
