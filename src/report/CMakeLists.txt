add_subdirectory(document)

smith_module(report USES agent journal report_document)
# The ceilings are proved on the report of the real loop.
if(TARGET report_test)
  target_link_libraries(report_test PRIVATE smith_agent)
endif()
