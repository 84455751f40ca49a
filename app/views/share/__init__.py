"""The Share page: `chosen` lists experiments, `freezing` makes one, `showing` draws one, `importing` reads one."""
