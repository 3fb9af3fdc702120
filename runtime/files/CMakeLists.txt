pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET GLOBAL minizip)
fusec_stage(files DEPENDS fusec_ir PkgConfig::JANSSON PkgConfig::MINIZIP)
