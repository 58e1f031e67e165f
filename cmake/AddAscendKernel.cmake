include("${CMAKE_CURRENT_LIST_DIR}/AddKernel.cmake")

# Writes a header for each of the toolkit's include paths, which forwards to the model's.
function(_quantfuzz_ascend_headers folder model)
  macro(_quantfuzz_forward side text)
    foreach(path ${ARGN})
      file(CONFIGURE OUTPUT "${folder}/${side}/${path}.h" CONTENT "${text}\n")
    endforeach()
  endmacro()
  _quantfuzz_forward(device "#include \"${model}/api/kernel_operator.h\""
    kernel_operator kernel_operator_intf kernel_basic_intf kernel_tensor kernel_tpipe kernel_type kernel_utils
    kernel_common kernel_pop_stack_buffer kernel_tiling/kernel_tiling basic_api/kernel_vec_intf
    kernel_vec_intf adv_api/reduce/reduce adv_api/pad/broadcast adv_api/kernel_api
    utils/std/algorithm utils/std/type_traits impl/dav_c220/kernel_operator_reg_others_impl
    basic_api/kernel_basic_intf lib/matmul_intf ascendc/host_api/tiling/template_argument
    tiling/template_argument)
  _quantfuzz_forward(device "#include \"${model}/api/base_math.h\"" op_kernel/math_util op_kernel/platform_util)
  _quantfuzz_forward(inc "#include \"${model}/api/repository_helpers.h\"" platform kernel_utils)
  _quantfuzz_forward(host "#include \"${model}/host/tiling_api.h\""
    register/op_impl_registry register/op_def_registry register/tilingdata_base tiling/tiling_api
    tiling/platform/platform_ascendc platform/platform_ascendc platform/platform_infos_def platform/platform_info
    platform/soc_spec exe_graph/runtime/tiling_context exe_graph/runtime/tiling_parse_context
    exe_graph/runtime/shape graph/types graph/utils/type_utils log/log util/math_util util/platform_util
    util/shape_util op_common/log/log op_common/op_host/util/math_util op_common/op_host/util/platform_util
    op_common/op_host/util/shape_util atvoss/broadcast/broadcast_tiling graph/operator graph/operator_reg securec
    exe_graph/runtime/infer_shape_context exe_graph/runtime/infer_datatype_context base/alog_pub base/err_msg
    kernel_tiling/kernel_tiling ascendc/host_api/tiling/template_argument)
endfunction()

# Appends `file` to the caller's list `files`, after all that it includes in quotes from beside it or from
# INCLUDE_DIRECTORIES.
function(_quantfuzz_ascend_add_with_includes file)
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  if(file IN_LIST files OR file IN_LIST open OR NOT EXISTS "${file}")
    return()
  endif()
  list(APPEND open "${file}")
  cmake_path(GET file PARENT_PATH beside)
  file(READ "${file}" source)
  string(REGEX MATCHALL "#include *\"[^\"]+" includes "${source}")
  list(TRANSFORM includes REPLACE "^.*\"" "")
  foreach(include IN LISTS includes)
    foreach(path "${beside}" ${arg_INCLUDE_DIRECTORIES})
      cmake_path(ABSOLUTE_PATH path)
      cmake_path(APPEND path "${include}")
      if(EXISTS "${path}")
        _quantfuzz_ascend_add_with_includes("${path}")
        break()
      endif()
    endforeach()
  endforeach()
  set(files ${files} "${file}" PARENT_SCOPE)
endfunction()

# Writes the plain structs that a kernel gets for the BEGIN_TILING_DATA_DEF blocks of the host's files, but for
# those that it defines itself. GET_TILING_DATA reads the first one that is registered for every tiling key.
function(_quantfuzz_ascend_tiling_structs header)
  set(text "#pragma once\n#include <cstdint>\n#include \"${model}/api/qualifiers.h\"\n")
  set(default "")
  set(files "")
  set(open "")
  foreach(file IN LISTS arg_SOURCES)
    _quantfuzz_ascend_add_with_includes("${file}")
  endforeach()
  set(own_structs "")
  foreach(file IN LISTS files)
    file(READ "${file}" source)
    string(REGEX MATCHALL "(struct|class) +[A-Za-z0-9_]+[ \r\n]*{" structs "${source}")
    list(TRANSFORM structs REPLACE "^[a-z]+ +([A-Za-z0-9_]+).*" "\\1")
    list(APPEND own_structs ${structs})
  endforeach()
  set(files "")
  foreach(file IN LISTS arg_TILING)
    _quantfuzz_ascend_add_with_includes("${file}")
  endforeach()
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" source)
    string(REGEX REPLACE "//[^\n]*" "" source "${source}")
    string(REGEX MATCHALL "[A-Z_]*TILING_DATA_(DEF|FIELD_DEF[A-Z_]*|CLASS)( *\\([^)]*\\))?" calls "${source}")
    list(FILTER calls INCLUDE REGEX "^(BEGIN_|END_|REGISTER_)?TILING")
    foreach(call IN LISTS calls)
      string(REGEX REPLACE "[ \t\r\n]+" " " call "${call}")
      if(call MATCHES "^BEGIN_[A-Z_ ]*\\((.*)\\)")
        string(STRIP "${CMAKE_MATCH_1}" name)
        set(fields "")
      elseif(call MATCHES "^END_" AND NOT name IN_LIST own_structs)
        string(APPEND text "struct ${name} {\n${fields}};\n")
        list(APPEND own_structs ${name})
      elseif(call MATCHES "_ARR *\\((.*),(.*),(.*)\\)")
        set(field "${CMAKE_MATCH_1} ${CMAKE_MATCH_3}")
        string(STRIP "${CMAKE_MATCH_2}" length)
        # The kernel does not see the host's constants.
        if(length MATCHES "^[A-Za-z_0-9]+$" AND source MATCHES "[ \t]${length}[ \t=]+([0-9]+)")
          set(length ${CMAKE_MATCH_1})
        endif()
        string(APPEND fields "  ${field}[${length}] = {};\n")
      elseif(call MATCHES "_FIELD_[A-Z_ ]*\\((.*),(.*)\\)")
        string(APPEND fields "  ${CMAKE_MATCH_1} ${CMAKE_MATCH_2} = {};\n")
      elseif(NOT default AND NOT call MATCHES "_[0-9]+ *," AND call MATCHES "_CLASS *\\(.*,(.*)\\)")
        string(STRIP "${CMAKE_MATCH_1}" default)
        set(default "struct ${default};\nstruct QuantfuzzDefaultTiling { ${default}& get(); };\n")
      endif()
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT "${header}" CONTENT "${text}${default}" @ONLY)
endfunction()

# Sets `result` to every combination of "A=1,2 B=3", each spelled "A=1 B=3".
function(_quantfuzz_ascend_combinations result groups)
  set(all "")
  foreach(group IN LISTS groups)
    separate_arguments(macros UNIX_COMMAND "${group}")
    set(combinations " ")
    foreach(macro IN LISTS macros)
      if(NOT macro MATCHES "^([A-Za-z_][A-Za-z0-9_]*)=(.+)$")
        message(FATAL_ERROR "quantfuzz_add_ascend_kernel: '${macro}' in VARIANTS is not MACRO=VALUE[,VALUE...]")
      endif()
      set(name ${CMAKE_MATCH_1})
      string(REPLACE "," ";" values "${CMAKE_MATCH_2}")
      set(longer "")
      foreach(combination IN LISTS combinations)
        foreach(value IN LISTS values)
          list(APPEND longer "${combination} ${name}=${value}")
        endforeach()
      endforeach()
      set(combinations "${longer}")
    endforeach()
    list(APPEND all ${combinations})
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

# Sets `definitions` to one variant's macros, with ORIG_DTYPE_X beside each DTYPE_X, and `needs` to the dtypes
# that it takes, as the initializers of Variant::needs.
function(_quantfuzz_ascend_variant combination)
  set(types float half bfloat16_t int8_t uint8_t int4b_t int32_t int64_t fp8_e4m3fn_t fp8_e5m2_t hifloat8_t
            int16_t uint16_t fp4x2_e2m1_t fp8_e8m0_t)
  set(ours FLOAT32 FLOAT16 BFLOAT16 INT8 UINT8 INT4 INT32 INT64 FLOAT8_E4M3FN FLOAT8_E5M2 HIFLOAT8
           INT16 UINT16 FLOAT4_E2M1FN FLOAT8_E8M0FNU)
  set(theirs FLOAT FLOAT16 BF16 INT8 UINT8 INT4 INT32 INT64 FLOAT8_E4M3FN FLOAT8_E5M2 HIFLOAT8
             INT16 UINT16 FLOAT4_E2M1 FLOAT8_E8M0)
  separate_arguments(macros UNIX_COMMAND "${combination}")
  set(definitions ${macros})
  set(needs "")
  foreach(macro IN LISTS macros)
    if(macro MATCHES "^TILING_KEY_VAR=(.*)$")
      list(APPEND definitions QF_BUILT_TILING_KEY=${CMAKE_MATCH_1})
    endif()
    foreach(type our their IN ZIP_LISTS types ours theirs)
      if(macro MATCHES "^DTYPE_(.*)=${type}$")
        string(TOLOWER ${CMAKE_MATCH_1} tensor)
        list(APPEND definitions ORIG_DTYPE_${CMAKE_MATCH_1}=DT_${their} QF_DTYPE_${CMAKE_MATCH_1}=QF_${our})
        string(APPEND needs "{\"${tensor}\", QF_${our}}, ")
      endif()
    endforeach()
  endforeach()
  set(definitions ${definitions} PARENT_SCOPE)
  set(needs "${needs}" PARENT_SCOPE)
endfunction()

# Gives one build of the kernel's or the host's sources its flags. It reads its caller's variables.
function(_quantfuzz_ascend_configure target side)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON)
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE ${arg_INCLUDE_DIRECTORIES})
  # From the second folder, "../../inc/platform.h" leads where "../inc/platform.h" does from the first.
  target_include_directories(${target} SYSTEM PRIVATE "${folder}/${side}" "${folder}/${side}/kernel_tiling")
  target_link_libraries(${target} PRIVATE quantfuzz::plugin ${arg_LIBRARIES})
  # Kernels cast registers by reference. The pattern makes a member that nothing sets fail in every run.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-strict-aliasing -ftrivial-auto-var-init=pattern
    -Wno-narrowing "$<$<CXX_COMPILER_ID:GNU>:-fno-lifetime-dse;-fpermissive>"
    "$<$<CXX_COMPILER_ID:Clang>:-Wno-unknown-warning-option;-Wno-missing-template-arg-list-after-template-kw>"
    ${arg_COMPILE_OPTIONS})
  if(flavor STREQUAL "_sanitized")
    target_compile_options(${target} PRIVATE ${QUANTFUZZ_FUZZ_COMPILE_OPTIONS})
  endif()
  if(side STREQUAL "device")
    target_compile_definitions(${target} PRIVATE __NPU_ARCH__=${arg_ARCH})
    target_compile_options(${target} PRIVATE "SHELL:-include \"${folder}/tiling_data.h\"")
  endif()
endfunction()

# quantfuzz_add_ascend_kernel(NAME ARCH CHIP SOURCES FILE... [TILING FILE...] [VARIANTS "MACRO=A,B ..."...]
#                             [INCLUDE_DIRECTORIES ...] [COMPILE_OPTIONS ...] [LIBRARIES ...] [CHECK_OPTIONS ...])
# Builds Ascend C sources against the CPU model, and makes the targets and tests of quantfuzz_add_kernel.
function(quantfuzz_add_ascend_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ARCH"
                        "SOURCES;TILING;VARIANTS;INCLUDE_DIRECTORIES;COMPILE_OPTIONS;LIBRARIES;CHECK_OPTIONS")
  if(NOT arg_ARCH MATCHES "^(2002|2201|3003|3113|3510)$")
    message(FATAL_ERROR "quantfuzz_add_ascend_kernel(${name}): ARCH is '${arg_ARCH}'; "
                        "it must be 2002, 2201, 3003, 3113 or 3510")
  elseif(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "quantfuzz_add_ascend_kernel(${name}) needs its kernel and launcher after SOURCES")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}_ascend")
  get_target_property(model quantfuzz::ascendc QUANTFUZZ_HEADERS)
  _quantfuzz_ascend_headers("${folder}" "${model}")
  _quantfuzz_ascend_tiling_structs("${folder}/tiling_data.h")
  set(host_files ${arg_TILING})
  list(FILTER host_files EXCLUDE REGEX "\\.h$")

  # A variant is a shared library of its own, because its templates have the same names as the others'.
  _quantfuzz_ascend_combinations(combinations "${arg_VARIANTS}")
  list(LENGTH combinations count)
  set(join "")
  if(count GREATER 1)
    set(table "")
    set(number 0)
    foreach(combination IN LISTS combinations)
      _quantfuzz_ascend_variant("${combination}")
      string(APPEND join "extern \"C\" [[gnu::weak]] const qf_plugin* qf_abi1_${number}();\n"
                         "extern \"C\" [[gnu::weak]] const qf2_plugin* qf_abi2_${number}();\n")
      string(APPEND table "  {qf_abi1_${number}, qf_abi2_${number}, {${needs}}},\n")
      math(EXPR number "${number} + 1")
    endforeach()
    string(CONCAT join "#include \"${model}/api/variants.h\"\nusing namespace quantfuzz::ascend::model;\n${join}"
           "static const Variant kVariants[] = {\n${table}};\n"
           "const qf_plugin* quantfuzz_plugin() { return join_abi1(kVariants, ${count}); }\n"
           "const qf2_plugin* quantfuzz_plugin2() { return join_abi2(kVariants, ${count}); }\n")
  elseif(count EQUAL 0)
    set(combinations " ")
  endif()
  file(CONFIGURE OUTPUT "${folder}/plugin.cpp" CONTENT "${join}" @ONLY)
  quantfuzz_add_kernel(${name} "${folder}/plugin.cpp" CHECK_OPTIONS ${arg_CHECK_OPTIONS})

  # The sanitized library and the fuzzer share one build of the sources.
  foreach(flavor "" _sanitized)
    if(NOT TARGET ${name}${flavor})
      continue()
    endif()
    set(below quantfuzz::ascendc ${arg_LIBRARIES})
    if(host_files)
      add_library(${name}${flavor}_host OBJECT ${host_files})
      _quantfuzz_ascend_configure(${name}${flavor}_host host)
      list(PREPEND below ${name}${flavor}_host)
    endif()
    set(parts "")
    foreach(combination IN LISTS combinations)
      list(LENGTH parts number)
      set(part ${name}${flavor}_${number})
      _quantfuzz_ascend_variant("${combination}")
      if(count GREATER 1)
        add_library(${part} SHARED ${arg_SOURCES})
        list(APPEND definitions quantfuzz_plugin=qf_abi1_${number} quantfuzz_plugin2=qf_abi2_${number})
        set_target_properties(${part} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}")
        target_link_libraries(${part} PRIVATE ${below})
        # The entry points are weak, so the linker would take the library for unused.
        target_link_options(${part} INTERFACE LINKER:--no-as-needed)
      else()
        add_library(${part} OBJECT ${arg_SOURCES})
      endif()
      _quantfuzz_ascend_configure(${part} device)
      target_compile_definitions(${part} PRIVATE ${definitions})
      list(APPEND parts ${part})
    endforeach()
    if(count GREATER 1)
      set(below quantfuzz::ascendc)
    endif()
    target_link_libraries(${name}${flavor} PRIVATE ${parts} ${below})
    if(flavor)
      target_link_libraries(${name}_fuzzer PRIVATE ${parts} ${below})
    endif()
  endforeach()
endfunction()
