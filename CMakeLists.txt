cmake_minimum_required(VERSION 3.25)
project(heisen VERSION 0.1.0 LANGUAGES C)

option(HEISEN_WORKER_ONLY "Build heisen-worker alone, as 32-bit targets must" OFF)
option(HEISEN_TESTS "Build the C tests, simulations and benchmarks" OFF)
option(HEISEN_WERROR "Treat warnings as errors" OFF)
set(HEISEN_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# No NDEBUG: assertions stay on in releases.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
  -Wno-unused-parameter -Wno-missing-field-initializers -fstack-protector-strong
  -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= $<$<BOOL:${HEISEN_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 HEISEN_VERSION="${PROJECT_VERSION}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74 PCRE2_CODE_UNIT_WIDTH=8)
add_link_options(-Wl,--as-needed)
if(HEISEN_SANITIZE)
  add_compile_options(-fsanitize=${HEISEN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HEISEN_SANITIZE})
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/generate.cmake)

# heisen_layer(NAME USES layers... PACKAGES pkg-config-names...): the folder NAME as a library, less its main.c.
function(heisen_layer name)
  cmake_parse_arguments(LAYER "" "" "USES;PACKAGES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/${name}/main.c)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${LAYER_USES})
  if(LAYER_PACKAGES)
    pkg_check_modules(${name}_packages REQUIRED IMPORTED_TARGET ${LAYER_PACKAGES})
    target_link_libraries(${name} PUBLIC PkgConfig::${name}_packages)
  endif()
endfunction()

heisen_layer(base USES m Threads::Threads PACKAGES glib-2.0 jansson libcurl libzstd libxxhash libdw zlib)
heisen_layer(worker USES base PACKAGES libarchive)
heisen_quote(sitecustomize.inc worker/toolchains/sitecustomize.py)
add_executable(heisen-worker worker/main.c)
target_link_libraries(heisen-worker PRIVATE worker)
include(cmake/install-worker.cmake)
# It is here, and not in tests/, since it is only ever cross-built.
add_executable(pauses_guest EXCLUDE_FROM_ALL tests/pauses/guest.c)
target_link_libraries(pauses_guest PRIVATE base)
if(HEISEN_WORKER_ONLY)
  return()
endif()

heisen_layer(core USES base stdc++ PACKAGES yaml-0.1 libxml-2.0 libpcre2-8 libarchive)
find_file(HEISEN_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js NO_CMAKE_FIND_ROOT_PATH REQUIRED
  DOC "Chart.js 3, as one file")
configure_file(${HEISEN_CHART_JS} generated/daemon/serve/web/static/chart.min.js COPYONLY)
heisen_embed(core config/*.yaml schema/* daemon/serve/web/static/* ${PROJECT_BINARY_DIR}/generated/daemon/*)

heisen_layer(daemon USES core worker
  PACKAGES sqlite3 libgit2 libevent libevent_pthreads libevent_openssl openssl)
heisen_list(routes.h daemon/serve/api/routes_)

heisen_layer(cli USES daemon)
heisen_list(commands.h cli/commands/cmd_)
add_executable(heisen cli/main.c)
target_link_libraries(heisen PRIVATE cli)
include(cmake/install-daemon.cmake)

if(HEISEN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
