mod text_files;
