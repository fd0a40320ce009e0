find_library(SECCOMP_STATIC libseccomp.a REQUIRED)
smith_module(box USES jail LIBRARIES ${SECCOMP_STATIC})
smith_helper(smith-box box)
