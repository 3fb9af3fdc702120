# What `cmake --install` puts in place, and the .deb and the tarball that `cpack` makes of it.
# The libraries go in plain lib/, where the command looks for the simulator.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS fusec fusec-sim)
install(TARGETS libfusec EXPORT fusec INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/fusec")
install(EXPORT fusec NAMESPACE fusec:: FILE fusec-config.cmake DESTINATION "${package}")
write_basic_package_version_file(fusec-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/fusec-config-version.cmake" DESTINATION "${package}")

file(RELATIVE_PATH prefix_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(bindings/c/fusec.pc.in fusec.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/fusec.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(DIRECTORY examples DESTINATION "${CMAKE_INSTALL_DATADIR}/fusec")
install(DIRECTORY docs/ TYPE DOC OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES driver/cli/fusec.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES driver/cli/completion/fusec.bash RENAME fusec
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES driver/cli/completion/fusec.zsh RENAME _fusec
        DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES driver/cli/completion/fusec.fish
        DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The fusec developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | clang, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0)
include(CPack)
