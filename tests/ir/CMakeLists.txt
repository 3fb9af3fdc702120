fusec_unit_tests(fusec_ir)
