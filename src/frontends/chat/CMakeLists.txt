add_subdirectory(input)
add_subdirectory(text)

smith_module(frontends_chat FOLDERS screen transcript USES frontends_chat_input frontends_conversation
             PRECOMPILED session)
