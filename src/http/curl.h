#pragma once

#include <curl/curl.h>

#include "http/library.h"

namespace smith::http {

/// libcurl, which brings thirty more libraries with it.
struct Curl : Library {
  Curl() : Library("libcurl.so.4") {}

  SMITH_IMPORT(curl_, easy_cleanup);
  SMITH_IMPORT(curl_, easy_getinfo);
  SMITH_IMPORT(curl_, easy_init);
  SMITH_IMPORT(curl_, easy_reset);
  SMITH_IMPORT(curl_, easy_setopt);
  SMITH_IMPORT(curl_, easy_strerror);
  SMITH_IMPORT(curl_, free);
  SMITH_IMPORT(curl_, global_init);
  SMITH_IMPORT(curl_, multi_add_handle);
  SMITH_IMPORT(curl_, multi_cleanup);
  SMITH_IMPORT(curl_, multi_info_read);
  SMITH_IMPORT(curl_, multi_init);
  SMITH_IMPORT(curl_, multi_perform);
  SMITH_IMPORT(curl_, multi_poll);
  SMITH_IMPORT(curl_, multi_remove_handle);
  SMITH_IMPORT(curl_, multi_strerror);
  SMITH_IMPORT(curl_, slist_append);
  SMITH_IMPORT(curl_, slist_free_all);
  SMITH_IMPORT(curl_, url);
  SMITH_IMPORT(curl_, url_cleanup);
  SMITH_IMPORT(curl_, url_get);
  SMITH_IMPORT(curl_, url_set);
};

inline const Curl& curl() {
  static const Curl library;
  return library;
}

}  // namespace smith::http
