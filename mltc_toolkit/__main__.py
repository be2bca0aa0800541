from mltc_toolkit.cli import main

if __name__ == "__main__":
    main()
