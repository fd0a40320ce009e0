const char* currency() { return "$"; }
