#pragma once

/// What the fork server needs in a build with the address sanitizer.
namespace smith::jail {

/// The sanitizer's shared runtime. Python is not built with it, so it must be preloaded for our module to load.
#ifdef SMITH_SANITIZER_RUNTIME
inline constexpr const char* kSanitizerRuntime = SMITH_SANITIZER_RUNTIME;
#else
inline constexpr const char* kSanitizerRuntime = "";
#endif
inline constexpr bool kSanitized = *kSanitizerRuntime != '\0';

/// Jailed code must crash and run out of memory as it does in any other build, and a jail denies the leak check.
inline constexpr const char* kSanitizerOptions =
    "detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=1:handle_segv=0:handle_sigbus=0:handle_sigfpe=0";

/// The fork server's copy of the standard error of `smith`, to which the sanitizer reports.
inline constexpr int kSanitizerReportFd = 5;

}  // namespace smith::jail
