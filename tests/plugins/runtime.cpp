// Stands for a vendor's runtime library, which is no plug-in. The loader knows it as libcuda.so.1.

extern "C" const int mock_runtime_version = 1;
