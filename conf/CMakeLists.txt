# Nothing goes into /etc: the policy and Slurm's configuration are the admin's, and an upgrade leaves them alone.
set(data ${CMAKE_INSTALL_DATADIR}/rocs)

file(GLOB policy CONFIGURE_DEPENDS *.json)
install(FILES ${policy} DESTINATION ${data} COMPONENT common)

file(GLOB startup CONFIGURE_DEPENDS shell/*)
install(FILES ${startup} DESTINATION ${data} COMPONENT spank)

file(GLOB templates CONFIGURE_DEPENDS templates/*)
install(FILES ${templates} DESTINATION ${data}/templates COMPONENT cli)

install(DIRECTORY slurm DESTINATION ${data} COMPONENT common)
