# Joins the report's page into one C++ source file.
# Usage: cmake -Dfolder=FOLDER "-Dscripts=a.js;b.js" -Doutput=FILE -P embed_page.cmake

file(READ ${folder}/page.html page)
file(READ ${folder}/page.css style)

# The modules become one, so their top-level names must differ.
set(script "")
foreach(name IN LISTS scripts)
  file(READ ${folder}/${name} module)
  string(REGEX REPLACE "import {[^}]*} from \"[^\"]*\";\n" "" module "${module}")
  string(APPEND script "${module}\n")
endforeach()

string(REPLACE [[<link rel="stylesheet" href="page.css">]] "<style>\n${style}</style>" page "${page}")
string(REPLACE [[ src="main.js">]] ">\n${script}" page "${page}")
string(REGEX REPLACE "</body>.*$" "" page "${page}")

string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
file(WRITE ${output} "#include <string_view>
namespace memprof::page {
std::string_view page_source() {
  static constexpr char text[] = {${bytes}};
  return {text, sizeof text};
}
}
")
