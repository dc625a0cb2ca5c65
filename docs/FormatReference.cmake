# Converts the output of mlir-tblgen in ${PAGE}.inc, which is a fragment for MLIR's website, to the standalone page ${PAGE}.
file(READ ${PAGE}.inc text)
string(REPLACE "[TOC]\n" "" text "${text}")
string(REPLACE "don't manually edit" "edit the .td files and build the target update-docs" text "${text}")
if(PAGE MATCHES "pass-reference.md$")
  string(REPLACE "\n### `-" "\n## `--" text "${text}")
  string(REPLACE "\n#### " "\n### " text "${text}")
  string(REPLACE "update-docs -->\n" "update-docs -->\n\n# Pass reference\n
These passes run in `mlird-opt` and in [any pipeline](pipelines.md). Each [action](actions.md) is also a pass, `--mlird-ID`.\n"
    text "${text}")
endif()
string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
string(STRIP "${text}" text)
file(WRITE ${PAGE} "${text}\n")
