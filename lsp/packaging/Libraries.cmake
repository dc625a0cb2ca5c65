# Runs at install time: copies the libraries that `programs` need, with their licence notices and those of
# `compiled_in` (files of the libraries that are linked statically).

set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
set(licenses ${prefix}/share/doc/mlird/licenses)
find_program(PATCHELF patchelf REQUIRED)
find_program(DPKG dpkg-query)

# The C runtime is not bundled. GCC's libraries are, since most systems have older ones than 16's.
# Z3 is for Clang's analyzer. Nothing in MLIR calls it, LLVM binds it lazily, and it would be a tenth of the package.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries CONFLICTING_DEPENDENCIES_PREFIX twice
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|z3)\\.so")
# Two paths of a library may be symlinks to the same file.
foreach(name IN LISTS twice_FILENAMES)
  list(GET twice_${name} 0 library)
  list(APPEND libraries ${library})
endforeach()

file(MAKE_DIRECTORY ${prefix}/lib/mlird ${licenses})
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  set(copy ${prefix}/lib/mlird/${name})
  file(REMOVE ${copy})
  file(COPY_FILE ${library} ${copy})
  execute_process(COMMAND ${strip} --strip-unneeded ${copy} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${PATCHELF} --remove-needed libz3.so.4 ${copy} COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${PATCHELF} --set-rpath $ORIGIN ${copy} COMMAND_ERROR_IS_FATAL ANY)
endforeach()

foreach(file IN LISTS libraries compiled_in)
  file(REAL_PATH ${file} file)
  # Debian lists some files under /lib, which is a link to /usr/lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${file})
  execute_process(COMMAND ${DPKG} --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  set(notice /usr/share/doc/${package}/copyright)
  # A GCC that isn't Debian's keeps its notices under its own prefix.
  cmake_path(GET file PARENT_PATH folder)
  if(NOT package AND IS_DIRECTORY ${folder}/../share/licenses)
    file(COPY ${folder}/../share/licenses/ DESTINATION ${licenses})
    continue()
  elseif(NOT EXISTS ${notice})
    message(WARNING "Found no licence notice for ${file}. Add it to ${licenses} before you pass the package on.")
    continue()
  endif()
  file(COPY_FILE ${notice} ${licenses}/${package}.txt)
  # Debian's notices point to the system's copies of the common licences.
  file(READ ${notice} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" common "${text}")
  foreach(license IN LISTS common)
    cmake_path(GET license FILENAME name)
    if(EXISTS ${license})
      file(COPY_FILE ${license} ${licenses}/${name})
    endif()
  endforeach()
endforeach()
