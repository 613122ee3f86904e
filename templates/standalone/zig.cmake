# Compiles with the Clang in Zig, for this system or another:
#   cmake -B out -DCMAKE_TOOLCHAIN_FILE=zig.cmake [-DZIG=/path/to/zig] [-DZIG_TARGET=x86_64-windows-gnu]
# Other targets are aarch64-macos, x86_64-macos, x86_64-linux-gnu.2.28 and aarch64-linux-musl.
find_program(ZIG zig REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)

set(zig_options -mcpu=baseline)
if(ZIG_TARGET)
  if(NOT ZIG_TARGET MATCHES "^(x86_64|aarch64)-(linux|windows|macos)")
    message(FATAL_ERROR "ZIG_TARGET is ${ZIG_TARGET}; expected x86_64 or aarch64, then -linux, -windows or -macos.")
  endif()
  set(zig_linux Linux)
  set(zig_windows Windows)
  set(zig_macos Darwin)
  set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_MATCH_1})
  set(CMAKE_SYSTEM_NAME ${zig_${CMAKE_MATCH_2}})
  list(APPEND zig_options -target ${ZIG_TARGET})
endif()
list(JOIN zig_options " " zig_options)

foreach(language C CXX)
  set(CMAKE_${language}_FLAGS_INIT "${zig_options}")
  set(CMAKE_${language}_ARCHIVE_CREATE "\"${ZIG}\" ar qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
  set(CMAKE_${language}_LINKER_DEPFILE_SUPPORTED FALSE)
endforeach()
set(CMAKE_C_COMPILER "${ZIG}" cc)
set(CMAKE_CXX_COMPILER "${ZIG}" c++)
