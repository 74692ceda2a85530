/* NVIDIA's libraries, each called from a phase of its name. */
#include "support.cuh"

#include <cublas_v2.h>
#include <cudnn.h>
#include <cusparse.h>
#include <nccl.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

static const float one = 1, zero = 0;

template <typename T> static T *zeros(size_t count)
{
    T *values = on_device<T>(count * sizeof(T));
    CHECK(cudaMemset(values, 0, count * sizeof(T)));
    return values;
}

static void multiply(int products)
{
    const int n = 4096;
    cublasHandle_t handle;
    float *a = zeros<float>(n * n), *c = zeros<float>(n * n);
    CHECK(cublasCreate(&handle));
    for (int i = 0; i < products; i++)
        CHECK(
            cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, c, n));
    CHECK(cudaDeviceSynchronize());
}

/* The identity matrix times a vector. */
static void sparse()
{
    const int n = 1 << 25;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    size_t bytes;
    int *indices = on_device<int>((n + 1) * sizeof(int));
    thrust::sequence(thrust::device, indices, indices + n + 1);
    CHECK(cusparseCreate(&handle));
    CHECK(cusparseCreateCsr(&matrix, n, n, n, indices, indices, zeros<float>(n), CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&x, n, zeros<float>(n), CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&y, n, zeros<float>(n), CUDA_R_32F));
    CHECK(cusparseSpMV_bufferSize(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero,
                                  y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    void *scratch = on_device(bytes);
    for (int i = 0; i < 10; i++)
        CHECK(cusparseSpMV(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, x, &zero, y,
                           CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, scratch));
}

static void algorithms()
{
    const long n = 1 << 26;
    long *values = on_device<long>(n * sizeof(long));
    thrust::sequence(thrust::device, values, values + n);
    printf("sum %ld\n", thrust::reduce(thrust::device, values, values + n));
}

static void softmax()
{
    cudnnHandle_t handle;
    cudnnTensorDescriptor_t tensor;
    float *values = zeros<float>(1 << 26);
    CHECK(cudnnCreate(&handle));
    CHECK(cudnnCreateTensorDescriptor(&tensor));
    CHECK(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1 << 16, 1 << 10,
                                     1, 1));
    for (int i = 0; i < 10; i++)
        CHECK(cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one,
                                  tensor, values, &zero, tensor, values));
}

/* One rank, as NCCL allows no more on one GPU: it sends by a kernel and reduces by a copy. */
static void exchange()
{
    const size_t n = 16 * mebibyte;
    ncclComm_t comm;
    float *from = zeros<float>(n), *to = zeros<float>(n);
    CHECK(ncclCommInitAll(&comm, 1, nullptr));
    gputrace_begin("exchange");
    for (int i = 0; i < 10; i++) {
        CHECK(ncclGroupStart());
        CHECK(ncclSend(from, n, ncclFloat, 0, comm, 0));
        CHECK(ncclRecv(to, n, ncclFloat, 0, comm, 0));
        CHECK(ncclGroupEnd());
        CHECK(ncclAllReduce(from, to, n, ncclFloat, ncclSum, comm, 0));
    }
    gputrace_end();
    CHECK(cudaDeviceSynchronize());
    CHECK(ncclCommDestroy(comm));
}

int main(int count, char **arguments)
{
    static const Case cases[] = { { "cublas", [] { multiply(10); } },
                                  { "cusparse", sparse },
                                  { "thrust", algorithms },
                                  { "cudnn", softmax },
                                  { "nccl", exchange } };
    static const Case long_cases[] = { { "products", [] { multiply(300); } } };
    if (count != 2)
        return 2;
    return run_case(cases, arguments[1]) ? run_case(long_cases, arguments[1]) : 0;
}
