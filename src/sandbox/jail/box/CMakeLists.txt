find_library(SECCOMP_STATIC libseccomp.a REQUIRED)
smith_module(sandbox_box FOLDERS broker USES sandbox_jail LIBRARIES ${SECCOMP_STATIC} PRECOMPILED base)
smith_helper(smith-box sandbox_box)
